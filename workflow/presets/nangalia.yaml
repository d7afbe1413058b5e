# Nangalia's dissertation on text-independent speaker identification with GMMs: Tables 5.1 to 5.3 and
# Figures 5.1 to 5.4. docs/reference/presets.md says how it was read.
run: [nangalia]
studies:
  nangalia:
    description: Nangalia's GMMs, enrolled on one utterance and tested on long sliding segments.
    tables: nangalia
    split: first
    conditions:
      text-dependent: {test: {same_text: yes}}
      text-independent: {test: {same_text: no}}
    segment_s: [5, 10]
    join: true  # A take can be shorter than a segment.
    systems:
      - features:
          kind: mfcc
          coefficients: 12
          sample_rate: native
          silence: cut
          preemphasis: 0.95
          frame_ms: 20
          hop_ms: 10
          filters: 20
          low_hz: 20
          log_base: 10
        model: {kind: gmm, components: [8, 16, 32], start: random, iterations: 100, tolerance: 0.001}
