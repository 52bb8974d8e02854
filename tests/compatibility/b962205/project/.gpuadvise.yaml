version: 1
architectures: [sm_80, sm_90]
gpus: [h200]
checks: ["-small-block"]
excludes: [third_party]
flags: [-Iinclude, -DTILE=32]
assume:
  n: 16777216
instantiate:
  - scale<float>
thresholds:
  uncoalesced_ratio: 6
  bank_conflict_ratio: 4
  minimum_gain: 100
