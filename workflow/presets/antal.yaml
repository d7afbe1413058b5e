# Antal and Toderean, "Broad phonetic classes expressing speaker individuality": Tables 1 to 6, Figure 1.
# docs/reference/presets.md says how the paper was read.
run: [antal]
studies:
  antal:
    description: Antal and Toderean's comparison of VQ with GMM, and of the broad phonetic classes.
    tables: antal
    split: auto  # On TIMIT: 2 SA + 3 SI + 3 SX train, and the last two SX test.
    segment_s: [joined]  # One trial a speaker. Add `file` to score each sentence too.
    class_profile:
      features: {kind: mfcc, coefficients: 12}
      clusters: [2, 3, 4, 5, 6]
      variance_over: {partition: train}
    systems:
      - group: table3
        features: {kind: lpcc, coefficients: [12, 16, 20, 24]}
        model: {kind: [vq, gmm], components: 32, iterations: 10, start_variance: unit}
      - group: table4
        phone_class: vowels
        model: {components: 8, start_variance: unit}
      - group: table4
        phone_class: nasals
        model: {components: 1, start_variance: unit}
      - group: table4
        phone_class: [fricatives, semivowels, stops]
        model: {components: 4, start_variance: unit}
      - group: table4
        phone_class: all
        model: {components: 32, start_variance: unit}
      - group: table5
        phone_class: [nasals, vowels, semivowels, fricatives, stops, all]
        limit: {train_s: 1.5, test_s: 0.5, pick: first}
        model: {components: 2, start_variance: unit}
