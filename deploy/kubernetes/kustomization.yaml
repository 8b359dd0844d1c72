apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
images:
  # Add newName, to point at the registry that you pushed the image to.
  - name: lifebelt
    newTag: "0.3.0"
