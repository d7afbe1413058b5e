# The TIMIT protocol of Ravanelli and Bengio's SincNet (2018), with voxflow's systems.
run: [sincnet]
studies:
  sincnet:
    description: The speakers of TIMIT's TRAIN part; five SX sentences train, three SI test, and no SA is used.
    tables: sincnet
    speakers: {partition: train}
    split:
      train: {text: "sx*"}
      test: {text: "si*"}
    segment_s: [file]
    systems:
      - features: [{kind: mfcc, coefficients: 23, filters: 24}, {kind: lpcc, coefficients: 24}]
        model: {kind: gmm, components: 32}
