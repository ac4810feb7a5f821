# Prometheus alerting rules for the operator's metrics. In a PrometheusRule, use this as the `spec`.
# `max by (pool)` keeps an alert firing when another replica takes over.
groups:
  - name: poolkeeper
    rules:
      - alert: PoolkeeperRolloutHalted
        expr: max by (pool) (poolkeeper_pool_condition{condition="Degraded"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The rollout of the Pool {{ $labels.pool }} has failed or is blocked. Run `poolkeeper status {{ $labels.pool }}` to see why.
      - alert: PoolkeeperGateStuck
        expr: max by (pool) (poolkeeper_pool_condition{condition="GateStuck"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A new node of the Pool {{ $labels.pool }} did not pass a gate in time, so it accepts no pods. Run `poolkeeper status {{ $labels.pool }}` to see why.
      - alert: PoolkeeperBrakeSet
        expr: max by (pool) (poolkeeper_pool_condition{condition="Braked"}) == 1
        labels: {severity: critical}
        annotations:
          summary: New machines of the Pool {{ $labels.pool }} keep failing with the same cause. Run `poolkeeper status {{ $labels.pool }}` to see the cause.
      - alert: PoolkeeperHasNoLeader
        expr: absent(poolkeeper_leader == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of the poolkeeper operator is the leader, so Pools are not updated and no other poolkeeper alert can fire. Run `poolkeeper status` for the next steps.
