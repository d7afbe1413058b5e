# voxflow's settings. After an edit, a run recomputes only what the edit affects.
# docs/reference/config.md lists every setting.

# demo, demo-isi (both synthetic), a folder, a manifest, or a mapping:
#   corpus:
#     path: /data/recordings
#     pattern: "{text}_{speaker}_{take}"   # reads fields from file names
#     labels: auto                         # label phones automatically
#     skip_bad: true                       # leave damaged files out instead of stopping
corpus: demo

results: results

# Studies below, or presets: antal, nangalia, reynolds, sincnet, phonetic, robustness, modern.
run: [overview]

seed: 0

# Edit a phonetic class, or add one. The phones that it names leave their built-in classes.
#   phone_classes:
#     glides: [w, y]

report:
  confidence: 0.95

studies:
  overview:
    description: Two front ends and two models on all frames and two phonetic classes, and the recognizer.
    # The manifest's roles, else the layout's convention, else sessions, else the last fifth of the files.
    split: auto
    # Windows that slide by one frame, each test file, and a speaker's test files joined.
    segment_s: [0.5, 1, 2, file, joined]
    # A list of values anywhere in a system is a sweep.
    systems:
      - features: {kind: [mfcc, lpcc], coefficients: 12, silence: keep}
        phone_class: [all, vowels, nasals]
        model: {kind: [vq, gmm], components: 32, iterations: 10}
      # The recognizer without its pretrained encoder. `fused` adds that, and downloads it.
      - recipe: classic
