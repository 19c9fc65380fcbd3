# What every Deployment has. kustomize merges it into each.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: common
spec:
  strategy: {type: Recreate}
  template:
    spec:
      # Or the Service named imgmean would set IMGMEAN_PORT=tcp://...
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      # No fsGroup: it would change the group and mode of every file of the datasets.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: imgmean
          env:
            - name: IMGMEAN_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: imgmean, key: database-url}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: state, mountPath: /var/lib/imgmean}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: imgmean-data}}
        - {name: state, persistentVolumeClaim: {claimName: imgmean-state}}
        - {name: tmp, emptyDir: {}}
