# Mixtures for five kinds of recording, with no pretrained weights. docs/reference/recognition.md gives the reasons and the measurements.
features:
  kind: mfcc
  coefficients: 32
  c0: true
  sample_rate: 16000
  amplitude: energy
  silence: trim
  frame_ms: 40
  hop_ms: 20
  filters: 64
  mel_break_hz: 1500
  filter_scale: area
  low_hz: 40
  high_hz: 7200
  floor_db: 70
  deltas: 1
  delta_coefficients: 16
  pitch: true
  normalize: mean
  mean_share: 0.3
model:
  kind: hardmap
  components: 16
  start: random
  relevance: 8
  covariance_relevance: 400
  background_frames: 40000
  background_speakers: 100
enroll_piece_s: 3
quick_copies: true
enroll_most_s: 180
background_most_s: 6000
enroll_on:
  quiet:
    copies:
      clean: {}
      coloured: {equalizer_db: 3, tilt_spread_db_per_octave: 1.5}
      room: {rt60_s: 0.5, rt60_spread_s: 0.3, direct_db: 3}
  murmur:
    copies:
      faint: {noise: pink, snr_db: 28, snr_spread_db: 7, equalizer_db: 3}
      babble: {noise: babble, snr_db: 15, snr_spread_db: 5}
  white:
    copies:
      loud: {noise: white, snr_db: 10, snr_spread_db: 5}
      medium: {noise: white, snr_db: 17, snr_spread_db: 5}
      faint: {noise: white, snr_db: 26, snr_spread_db: 5}
  pink:
    copies:
      loud: {noise: pink, snr_db: 10, snr_spread_db: 5}
      medium: {noise: pink, snr_db: 18, snr_spread_db: 5}
  telephone:
    low_hz: 300
    high_hz: 3400
    filters: 40
    coefficients: 24
    copies:
      band: {low_hz: 300, high_hz: 3400}
      line: {low_hz: 300, high_hz: 3400, codec: mulaw, noise: pink, snr_db: 25, snr_spread_db: 10, equalizer_db: 2}
      wide: {high_hz: 3800, codec: mulaw, noise: white, snr_db: 25, snr_spread_db: 12, equalizer_db: 2}
picker:
  train_s: 6
  features:
    {coefficients: 12, c0: true, sample_rate: 16000, amplitude: energy, silence: trim, frame_ms: 40, hop_ms: 20, filters: 64,
     mel_break_hz: 1500, filter_scale: area, low_hz: 40, high_hz: 7200, floor_db: 40}
