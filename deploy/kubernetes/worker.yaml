apiVersion: apps/v1
kind: Deployment
metadata:
  name: imgmean-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: imgmean-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: imgmean-worker}
    spec:
      containers:
        - name: imgmean
          image: imgmean-cpu
          args: [worker, --device, cpu]
          # It counts its cores by this limit.
          resources:
            limits: {cpu: "4", memory: 8Gi}
