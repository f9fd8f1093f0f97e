apiVersion: v2
name: ramet
description: Self-hosted microVM sandboxes that fork
type: application
version: 0.1.0
appVersion: 0.1.0
# The first with the sleep action on by default.
kubeVersion: ">=1.30.0-0"
