# Makes clusterRef follow a namePrefix or a nameSuffix. Without it, every stage's pools would refer to "main".
nameReference:
  - kind: GkeCluster
    group: gke-operator.dev
    fieldSpecs:
      - {kind: GkeNodePool, group: gke-operator.dev, path: spec/clusterRef/name}
