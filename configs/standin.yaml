# The embedded default, spelt out: both engines are the CPU stand-in, on its own town.
# It tries a pipeline and an agent for free, and says nothing about UE4 or UE5.
simulator: standin
agent:
  file: noisy        # or reference, or your agent's file
seeds: 2
reruns: 1
traffic: seeded
runtime: process     # docker after `orchestrator images build`
