"""The built-in parts, by the names that a config uses."""


def _named(module: str, **classes: str) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"{__package__}.{module}:{cls}" for name, cls in classes.items()
    }


NORMALISATIONS = _named(
    "normalising",
    chromaticity="Chromaticity",
    grey_world="GreyWorld",
    affine="Affine",
    equalise="Equalise",
    retinex="Retinex",
)
BODY_MODELS = {
    **_named(
        "bodies.fixed",
        whole="Whole",
        stripes="Stripes",
        soft_stripes="SoftStripes",
        torso_legs="TorsoLegs",
        skeleton="FromSkeleton",
    ),
    **_named("bodies.adaptive", colour_split="ColourSplit", symmetry="Symmetry"),
    **_named("bodies.triangulated", triangulated="Triangulated"),
    **_named("bodies.deformable", deformable="Deformable"),
    **_named("bodies.pictorial", pictorial="Pictorial"),
}
FEATURES = {
    **_named(
        "features.colour",
        histogram="Histogram",
        colour_position="ColourPosition",
        radial="Radial",
        colour_context="ColourContext",
        colour_structure="ColourStructure",
        colour_ratios="ColourRatios",
    ),
    **_named(
        "features.palettes",
        dominant_colours="DominantColours",
        major_colours="MajorColours",
        culture_colours="CultureColours",
    ),
    **_named(
        "features.texture",
        gabor="Gabor",
        schmid="Schmid",
        homogeneous_texture="HomogeneousTexture",
        gaussian_derivatives="GaussianDerivatives",
        quadrature_mirror="QuadratureMirror",
        edge_histogram="EdgeHistogram",
        patterns="Patterns",
        lbp="Lbp",
    ),
    **_named(
        "features.local",
        sift="Sift",
        mscr="Mscr",
        rhsp="Rhsp",
        patches="Patches",
        max_occurrence="MaxOccurrence",
    ),
}
CONCATENATION = "concatenation"
"""The plain cosine, which the host computes and adapts to a site."""
MATCHERS = _named("matching", weights="FixedWeights", dissimilarity="Dissimilarity")
