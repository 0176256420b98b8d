apiVersion: apps/v1
kind: Deployment
metadata:
  name: lossd
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: lossd
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lossd
    spec:
      # A Service named lossd would otherwise set LOSSD_PORT to tcp://ADDRESS:PORT.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: lossd
          # Build the Dockerfile, push it, and name it here.
          image: lossd
          imagePullPolicy: IfNotPresent
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: LOSSD_WORKERS
              value: "1"
            # Time for every node to stop sending to a pod that is going.
            - name: LOSSD_DRAIN_SECONDS
              value: "5"
            - name: LOSSD_API_KEY
              valueFrom:
                secretKeyRef:
                  name: lossd
                  key: api-key
                  optional: true
          # For each worker, at the default limits: see "Sizing" in docs/operations.md.
          resources:
            requests:
              cpu: "1"
              memory: 4Gi
            limits:
              memory: 4Gi
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
