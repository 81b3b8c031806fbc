apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [services.yaml, ingress.yaml]
patches:
  - { path: each-service.yaml, target: { kind: Deployment } }
images:
  - { name: pushmesh-api, newName: registry.example.com/pushmesh-api, newTag: 0.1.0 }
  - { name: pushmesh-dispatcher, newName: registry.example.com/pushmesh-dispatcher, newTag: 0.1.0 }
  - { name: pushmesh-webhook-sender, newName: registry.example.com/pushmesh-webhook-sender, newTag: 0.1.0 }
