# voxflow's settings. After an edit, a run recomputes only what the edit affects.
# docs/reference/config.md lists every setting.

# Your recordings: a folder or a manifest. demo and demo-isi are synthetic corpora. To give options, write:
#   corpus:
#     path: /data/recordings
#     pattern: "{text}_{speaker}_{take}"   # reads fields from file names
#     labels: auto                         # label phones automatically
#     skip_bad: true                       # leave damaged files out instead of stopping
corpus: demo

# The folder that voxflow writes to.
results: results

# The studies to run. Name your own from below, or any of the presets:
# antal, nangalia, reynolds, sincnet, phonetic, robustness, modern.
run: [overview]

# Another seed gives other random draws.
seed: 0

# You can redefine a phonetic class, or add one. The phones that you list leave their built-in classes.
#   phone_classes:
#     glides: [w, y]

report:
  confidence: 0.95

studies:
  overview:
    description: Two front ends and two models on all frames and two phonetic classes, and the recognizer.
    # Which files train and which are tested. auto follows the corpus's roles or its layout's convention.
    # If there is neither, it tests each speaker's last session, or else the last fifth of their files.
    split: auto
    # What one trial covers: a sliding window of so many seconds, one test file, or all of a speaker's test files.
    segment_s: [0.5, 1, 2, file, joined]
    # The systems to compare. A list of values, such as [vq, gmm], gives a system for each value.
    systems:
      - features: {kind: [mfcc, lpcc], coefficients: 12, silence: keep}
        phone_class: [all, vowels, nasals]
        model: {kind: [vq, gmm], components: 32, iterations: 10}
      # The recognizer without its pretrained encoder. The recipe `fused` downloads the encoder and adds it.
      - recipe: classic
