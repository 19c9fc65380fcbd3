apiVersion: apps/v1
kind: Deployment
metadata:
  name: imgmean-gpu-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: imgmean-gpu-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: imgmean-gpu-worker}
    spec:
      containers:
        - name: imgmean
          image: imgmean-cuda
          args: [worker, --device, cuda]
          # The cores read and decode for the GPU.
          resources:
            limits: {cpu: "8", memory: 16Gi, nvidia.com/gpu: "1"}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
