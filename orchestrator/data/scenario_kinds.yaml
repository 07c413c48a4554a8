# The scenario kinds of leaderboard 2.x and Bench2Drive, as their classes in srunner/scenarios read a route file.
#   models:      the groups of a profile's `substitutions` that its actors come from
#   parameters:  the form of each child element that it reads. A place is required, and the rest have defaults.
#   times_out:   it has the 240 s time-out, which upstream keeps under the scenario's name
#   bench2drive: only Bench2Drive's scenario_runner has the class
#   needs_traffic: it only steers the background traffic

Accident:
  models: [police, car]
  parameters: &obstacle {distance: positive, direction: side, speed: positive}
  times_out: true
AccidentTwoWays:
  models: [police, car]
  parameters: &obstacle_two_ways {<<: *obstacle, frequency: range}
  times_out: true
BlockedIntersection: {models: [car], times_out: true}
ConstructionObstacle: {parameters: *obstacle, times_out: true}
ConstructionObstacleTwoWays: &two_ways {models: [car], parameters: *obstacle_two_ways, times_out: true}
ControlLoss: {}
CrossingBicycleFlow:
  models: [bicycle]
  parameters: {start_actor_flow: place, flow_speed: positive, source_dist_interval: range}
  times_out: true
DynamicObjectCrossing:
  models: [walker]
  parameters: {distance: positive, direction: side, crossing_angle: angle, blocker_model: blueprint}
EnterActorFlow: &flow
  models: [car]
  parameters: {start_actor_flow: place, end_actor_flow: place, flow_speed: positive, source_dist_interval: range}
  times_out: true
EnterActorFlowV2: *flow
HardBreakRoute: {needs_traffic: true}
HazardAtSideLane:
  models: [bicycle]
  parameters: &hazard {distance: positive, speed: positive, bicycle_speed: positive, bicycle_drive_distance: positive}
  times_out: true
HazardAtSideLaneTwoWays: {models: [bicycle, car], parameters: {<<: *hazard, frequency: positive}, times_out: true}
HighwayCutIn: {models: [car], parameters: {other_actor_location: place}}
HighwayExit: *flow
InterurbanActorFlow: *flow
InterurbanAdvancedActorFlow: *flow
InvadingTurn: {models: [car], parameters: {distance: positive, offset: number}, times_out: true}
MergerIntoSlowTraffic: *flow
MergerIntoSlowTrafficV2: *flow
NonSignalizedJunctionLeftTurn: &turn
  models: [car]
  parameters: {flow_speed: positive, source_dist_interval: range}
  times_out: true
NonSignalizedJunctionLeftTurnEnterFlow: {<<: *turn, bench2drive: true}
NonSignalizedJunctionRightTurn: *turn
OppositeVehicleRunningRedLight: &opposite {models: [emergency], parameters: {direction: arm}}
OppositeVehicleTakingPriority: *opposite
ParkedObstacle: {models: [car], parameters: *obstacle, times_out: true}
ParkedObstacleTwoWays: *two_ways
ParkingCrossingPedestrian:
  models: [car, walker]
  parameters: {distance: positive, direction: side, crossing_angle: angle}
ParkingCutIn: {models: [car], parameters: {direction: side_or_right}}
ParkingExit:
  models: [car]
  parameters:
    front_vehicle_distance: positive
    behind_vehicle_distance: positive
    flow_distance: positive
    direction: side
    speed: positive
  times_out: true
PedestrianCrossing: {models: [walker]}
PriorityAtJunction: {}
SequentialLaneChange: {times_out: true, bench2drive: true}
SignalizedJunctionLeftTurn: *turn
SignalizedJunctionLeftTurnEnterFlow: {<<: *turn, bench2drive: true}
SignalizedJunctionRightTurn: *turn
StaticCutIn: {models: [car], parameters: {distance: positive, direction: side}}
T_Junction: {times_out: true, bench2drive: true}
VanillaNonSignalizedTurn: {bench2drive: true}
VanillaNonSignalizedTurnEncounterStopsign: {bench2drive: true}
VanillaSignalizedTurnEncounterGreenLight: {bench2drive: true}
VanillaSignalizedTurnEncounterRedLight: {bench2drive: true}
VehicleOpensDoorTwoWays: *two_ways
VehicleTurningRoute: {models: [bicycle]}
VehicleTurningRoutePedestrian: {models: [walker]}
YieldToEmergencyVehicle: {models: [emergency], parameters: {distance: positive}}
