# Dev, staging and prod from one base. Each minor and each node upgrade that GKE's channel calls for goes through them in
# turn, with no edit here: in the window, after the stage before, checked beforehand and verified afterwards.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [dev, staging, prod]
