# Use this file with --config. Lines that are commented out show the defaults.

# A preset sets the options of every cue that has one of that name: {presets}.
{preset}

# The cues to run. Beside its own options, each takes:
#   use: clothing     the cue behind this name, so that one cue can appear twice
#   preset: classic   a preset for this cue alone
#   lifetime: 12h     how long a template holds (s, min, h, d, w, mo, or forever)
#   required: true    name nobody without this cue
#   weight: 0.5       scale its evidence
#   adapt: false      learn nothing from the gallery, such as each camera's mean
#   metric: xqda      learn to compare a vector cue from people enrolled more than once
cues:
{cues}

# What adds masks and joints to crops. Default: all that are installed. Without any, a picture is
# taken as a crop whatever it shows.
# annotators: [body]

# What `reid calibrate` fits to turn scores into evidence.
calibrator: logistic

fusion:
  # What orders the candidates: {rules}.
  rule: evidence
  # For the rules that work on scores: z, min-max or tanh.
  normalise: z

# The share of strangers who may be given a name.
false_match_rate: 0.01

# The share of probes expected to be enrolled; `probability` rests on it.
enrolled_prior: 0.5

# In a large gallery, how many templates of each cue lead to the people who are compared.
shortlist: 100

# Keep crops, silhouettes and skeletons, for thumbnails and `reid gallery reindex`.
keep_observations: true

# The age at which `reid serve` and `reid gallery prune` erase an observation, also an enrolled one.
# In s, min, h, d, w or mo.
# retention: 30d

# Where ONNX Runtime runs every network, and on how many threads each. One thread is usually the
# fastest, since a batch runs on each core.
providers: [CPUExecutionProvider]
threads: 1

watch:
  # What finds people in video. Default: people; for the preset classic, yolox or background.
  # detector: people
  # What links its boxes into tracks.
  tracker: kalman
  # How long a stranger's anonymous id, and all that is stored of them, outlasts their last visit.
  anonymous_for: 24h
  # Nobody is at both of these cameras within that time.
  # travel: [{{between: [door, yard], at_least: 30s}}]
