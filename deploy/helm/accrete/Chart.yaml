apiVersion: v2
name: accrete
description: A coordinator and workers for accrete, an AdaNet-style AutoML service
type: application
version: 0.1.0
appVersion: 0.1.0
