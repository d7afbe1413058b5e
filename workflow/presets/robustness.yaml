# What a telephone, noise and rooms do to systems whose training recordings are clean.
run: [robustness]
studies:
  robustness:
    description: Tests on degraded audio. Some systems train on the clean recordings alone, and some on degraded copies too.
    segment_s: [1, file]
    conditions:
      clean: {}
      telephone band: {degrade: {low_hz: 300, high_hz: 3400}}
      telephone codec: {degrade: {low_hz: 300, high_hz: 3400, codec: mulaw}}
      white 20 dB: {degrade: {noise: white, snr_db: 20}}
      white 10 dB: {degrade: {noise: white, snr_db: 10}}
      pink 15 dB: {degrade: {noise: pink, snr_db: 15}}
      babble 15 dB: {degrade: {noise: babble, snr_db: 15}}
      room 0.6 s: {degrade: {rt60_s: 0.6}}
      dull microphone: {degrade: {tilt_db_per_octave: -3}}
    systems:
      - group: plain
        features: {kind: lpcc, coefficients: 24}
      - group: front end
        features: {kind: [mfcc, lfcc], coefficients: 20, deltas: 1, silence: remove, normalize: [none, mean]}
      - group: background
        features: &wide {coefficients: 20, deltas: 1, silence: remove, floor_db: 30}
        model: {kind: map, components: 64}
        norm: s
      - group: degraded enrolment
        features: *wide
        model: [{kind: map, components: 64}, {kind: supervector, components: 16}]
        norm: t
        enroll_on:
          mixed:
            copies:
              clean: {}
              telephone: {low_hz: 300, high_hz: 3400}
              noise: {noise: white, snr_db: 15, snr_spread_db: 10}
              room: {rt60_s: 0.5, rt60_spread_s: 0.3, equalizer_db: 3}
      - group: recognizer
        recipe: classic
