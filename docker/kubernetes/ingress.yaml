# Only the API's own port is exposed; the metrics port stays inside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: pushmesh-api
spec:
  selector: { app: pushmesh-api }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: pushmesh-api
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 2m
spec:
  tls: [{ hosts: [push.example.com], secretName: pushmesh-tls }]
  rules:
    - host: push.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: pushmesh-api, port: { name: http } } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pushmesh-api
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: pushmesh-api }
