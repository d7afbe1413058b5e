# A pretrained encoder with its back end. docs/reference/recognition.md gives the reasons and the measurements.
features: {kind: encoder, silence: trim, trim_ms: 160}
model: {kind: cosine, centring: 0.5, whitening: 0.15, copies_take_turns: true}
enroll_piece_s: 3
enroll_most_s: 180
background_most_s: 6000
enroll_on:
  any:
    copies:
      clean: {}
      room: {rt60_s: 0.5, rt60_spread_s: 0.3, direct_db: 3}
      white: {noise: white, snr_db: 17, snr_spread_db: 5}
      telephone: {low_hz: 300, high_hz: 3400, codec: mulaw, noise: pink, snr_db: 25, snr_spread_db: 10, equalizer_db: 2}
