# The papers' systems beside the three recipes, and the paper's question asked of a pretrained encoder.
# It downloads the encoder unless VOXFLOW_ENCODER names one.
run: [modern]
studies:
  modern:
    description: The papers' systems and the recognizer's recipes, and phonetic classes as an encoder hears them.
    segment_s: [1, file, joined]
    conditions:
      clean: {}
      telephone band: {degrade: {low_hz: 300, high_hz: 3400}}
      white 15 dB: {degrade: {noise: white, snr_db: 15}}
    systems:
      - group: papers
        features: {kind: [mfcc, lpcc], coefficients: 12}
        model: {kind: [vq, gmm], components: 32}
      - group: recipes
        recipe: [classic, neural, fused]
      - group: encoder
        features: encoder
      # The classes have unequal amounts of speech. Equal ones would be too short for an encoder in TIMIT.
      - group: encoder, classes
        features: encoder
        phone_class: [vowels, semivowels, nasals, fricatives, stops]
