# It needs a PostgreSQL server, and a Secret named imgmean: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: imgmean
resources: [namespace.yaml, storage.yaml, api.yaml, worker.yaml, gpu-worker.yaml]
patches:
  - {path: common.yaml, target: {kind: Deployment}}
images:
  - {name: imgmean-cpu, newName: registry.example.com/imgmean, newTag: cpu}
  - {name: imgmean-cuda, newName: registry.example.com/imgmean, newTag: cuda}
replicas:
  - {name: imgmean-api, count: 1}
  - {name: imgmean-worker, count: 2}
  - {name: imgmean-gpu-worker, count: 0}  # one per GPU
