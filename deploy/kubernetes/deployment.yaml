apiVersion: apps/v1
kind: Deployment
metadata:
  name: lifebelt
spec:
  # No replicas here: the autoscaler owns that number, and each apply would reset it.
  selector:
    matchLabels:
      app.kubernetes.io/name: lifebelt
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lifebelt
    spec:
      enableServiceLinks: false  # they would set LIFEBELT_PORT
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 20  # 5 s to drain, 10 s to finish, and some to spare
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001  # so that a volume for the prediction log is writable
        fsGroupChangePolicy: OnRootMismatch  # or each start would open its files to the group
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: lifebelt
          image: lifebelt
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: LIFEBELT_LOG_FORMAT
              value: json
            - name: LIFEBELT_DRAIN_SECONDS  # requests still arrive while endpoints are updated
              value: "5"
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
            limits:
              memory: 640Mi
          startupProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
