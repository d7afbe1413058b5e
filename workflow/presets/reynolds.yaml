# The TIMIT protocol of Reynolds (1995), with voxflow's systems.
run: [reynolds]
studies:
  reynolds:
    description: All speakers; eight sentences train, and two are scored one by one.
    tables: reynolds
    split: timit
    segment_s: [file]
    systems:
      - features: [{kind: mfcc, coefficients: 23, filters: 24}, {kind: lpcc, coefficients: 24}]
        model: {kind: gmm, components: 32}
