# Every pod mounts both. Give each a storageClassName or a volumeName that can be shared.

# Results, finished shards and the cache. User 10001 must be able to make a folder at its top.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: imgmean-state
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
---
# The datasets, and the outputs that jobs name.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: imgmean-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Ti}
