apiVersion: apps/v1
kind: Deployment
metadata:
  name: imgmean-api
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: imgmean-api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: imgmean-api}
    spec:
      containers:
        - name: imgmean
          image: imgmean-cpu
          args: [serve, --no-worker]
          env:
            - name: IMGMEAN_TOKEN
              valueFrom:
                secretKeyRef: {name: imgmean, key: token}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # Add an Ingress's host here.
            - name: IMGMEAN_ALLOW_HOST
              value: imgmean,imgmean.$(NAMESPACE),imgmean.$(NAMESPACE).svc,imgmean.$(NAMESPACE).svc.cluster.local
          ports:
            - {name: http, containerPort: 8000}
          # The start may include a migration.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: imgmean
spec:
  selector: {app.kubernetes.io/name: imgmean-api}
  ports:
    - {name: http, port: 8000, targetPort: http}
