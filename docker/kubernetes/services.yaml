# What differs between the services. What they share is in each-service.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pushmesh-api
spec:
  replicas: 2
  selector:
    matchLabels: { app: pushmesh-api }
  template:
    metadata:
      labels: { app: pushmesh-api }
      annotations: { prometheus.io/port: '9464' }
    spec:
      containers:
        - name: service
          image: pushmesh-api
          env:
            # The ingress controller. Count one more for a load balancer that adds to X-Forwarded-For.
            - { name: PUSHMESH_TRUST_PROXY, value: '1' }
            - name: PUSHMESH_PLATFORM_KEY
              valueFrom: { secretKeyRef: { name: pushmesh-platform, key: PUSHMESH_PLATFORM_KEY } }
          # Requests keep coming for a moment after a pod is told to stop.
          lifecycle: { preStop: { exec: { command: [sleep, '5'] } } }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pushmesh-dispatcher-transactional
spec:
  replicas: 2
  selector:
    matchLabels: { app: pushmesh-dispatcher-transactional }
  template:
    metadata:
      labels: { app: pushmesh-dispatcher-transactional }
      annotations: { prometheus.io/port: '3000' }
    spec:
      containers:
        - name: service
          image: pushmesh-dispatcher
          env: [{ name: PUSHMESH_LANES, value: transactional }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pushmesh-dispatcher-marketing
spec:
  replicas: 2
  selector:
    matchLabels: { app: pushmesh-dispatcher-marketing }
  template:
    metadata:
      labels: { app: pushmesh-dispatcher-marketing }
      annotations: { prometheus.io/port: '3000' }
    spec:
      containers:
        - name: service
          image: pushmesh-dispatcher
          env: [{ name: PUSHMESH_LANES, value: marketing }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pushmesh-webhook-sender
spec:
  replicas: 2
  selector:
    matchLabels: { app: pushmesh-webhook-sender }
  template:
    metadata:
      labels: { app: pushmesh-webhook-sender }
      annotations: { prometheus.io/port: '3000' }
    spec:
      containers:
        - name: service
          image: pushmesh-webhook-sender
