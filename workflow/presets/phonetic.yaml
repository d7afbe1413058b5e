# Which sounds tell speakers apart, with the amount of speech held equal.
run: [phonetic]
studies:
  phonetic:
    description: Phonetic classes and single phones on equal terms, with frames drawn at random five times.
    segment_s: [joined]
    repeats: 5
    # Systems are tested against each other only within these, so the duration sweeps cost them no power.
    comparisons:
      Classes with equal speech: {group: "classes, equal frames"}
      Classes with all their speech: {group: "classes, all frames, chosen size"}
      Single phones with equal speech: {group: "single phones, equal frames"}
      Single phones with all their speech: {group: "single phones, all frames"}
    systems:
      # Each speaker has exactly as many frames of one class as of another.
      - group: classes, equal frames
        phone_class: &classes [vowels, semivowels, nasals, fricatives, stops]
        limit: {train_s: 1.5, test_s: 0.5, pick: random, equal_among: vowels semivowels nasals fricatives stops}
        model: {components: 2}
      # The size is picked on held-out training files, never on the test files.
      - group: classes, all frames, chosen size
        phone_class: *classes
        model: {components: [1, 2, 4, 8, 16]}
        choose: components
      - group: classes, training duration
        phone_class: *classes
        limit: {train_s: [0.25, 0.5, 1, 2], test_s: 0.3, pick: random}
        model: {components: 1}
      - group: classes, test duration
        phone_class: *classes
        limit: {train_s: 1, test_s: [0.05, 0.1, 0.2, 0.4], pick: random}
        model: {components: 1}
      - group: single phones, equal frames
        phone_class: &common [iy, ih, n, r, s]
        limit: {train_s: 0.5, test_s: 0.1, pick: random, equal_among: iy ih n r s}
        model: {components: 1}
      - group: single phones, all frames
        phone_class: *common
        model: {components: 1}
      - group: single phones, training duration
        phone_class: &phones [iy, ih, ae, aa, n, m, r, l, s, z, t, k]
        limit: {train_s: [0.15, 0.3, 0.6], test_s: 0.1, pick: random}
        model: {components: 1}
      - group: single phones, test duration
        phone_class: *phones
        limit: {train_s: 0.3, test_s: [0.03, 0.06, 0.12], pick: random}
        model: {components: 1}
