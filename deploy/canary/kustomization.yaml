# A second copy of ../kubernetes, named lifebelt-canary, for trying a new model on some requests.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
nameSuffix: -canary
labels:
  # Another name in the selectors, so that neither Service sends requests to the other's pods.
  - pairs:
      app.kubernetes.io/name: lifebelt-canary
    includeSelectors: true
images:
  # If ../kubernetes sets a newName, put that name here.
  - name: lifebelt
    newTag: canary
