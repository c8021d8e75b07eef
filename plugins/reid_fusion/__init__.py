"""The calibrator, and fusion rules."""

from reid_plugins import CalibratorSpec, RuleSpec, hookimpl


@hookimpl
def register_calibrators() -> list[CalibratorSpec]:
    about = "logistic regression, with quality and camera as side information"
    return [CalibratorSpec("logistic", "reid_fusion.logistic:Logistic", about)]


@hookimpl
def register_rules() -> list[RuleSpec]:
    return [
        RuleSpec("evidence", "reid_fusion.fixed:Evidence", "the sum of calibrated evidence"),
        RuleSpec("mean", "reid_fusion.fixed:Mean", "the weighted mean of normalised scores"),
        RuleSpec("max", "reid_fusion.fixed:Max", "the highest normalised score"),
        RuleSpec("min", "reid_fusion.fixed:Min", "the lowest normalised score"),
        RuleSpec("product", "reid_fusion.fixed:Product", "the product of normalised scores"),
        RuleSpec("rank", "reid_fusion.fixed:ReciprocalRank", "the sum of reciprocal ranks"),
        RuleSpec("logistic", "reid_fusion.learned:Logistic", "weights from logistic regression"),
        RuleSpec("adaboost", "reid_fusion.learned:AdaBoost", "weights from AdaBoost"),
        RuleSpec("ranksvm", "reid_fusion.learned:RankSvm", "weights from RankSVM"),
    ]
