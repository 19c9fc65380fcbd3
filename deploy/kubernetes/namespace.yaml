apiVersion: v1
kind: Namespace
metadata:
  name: imgmean
  labels:
    pod-security.kubernetes.io/enforce: restricted
