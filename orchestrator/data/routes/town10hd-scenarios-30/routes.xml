<?xml version="1.0" encoding="UTF-8"?>
<routes>
  <route id="5" town="Town10HD">
    <waypoints>
      <position x="58.3" y="134.2" z="0.0"/>
      <position x="7.4" y="133.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="43.3" y="134.1" z="0.0" yaw="180.3"/>
      </scenario>
    </scenarios>
  </route>
  <route id="27" town="Town10HD">
    <waypoints>
      <position x="-21.0" y="69.7" z="0.0"/>
      <position x="23.0" y="69.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacleTwoWays_1" type="ParkedObstacleTwoWays">
        <trigger_point x="-20.0" y="69.7" z="0.0" yaw="0.1"/>
        <distance value="29"/>
        <frequency from="58" to="92"/>
      </scenario>
    </scenarios>
  </route>
  <route id="93" town="Town10HD">
    <waypoints>
      <position x="102.3" y="88.9" z="0.0"/>
      <position x="65.3" y="134.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="InvadingTurn_1" type="InvadingTurn">
        <trigger_point x="102.2" y="91.9" z="0.0" yaw="90.4"/>
        <distance value="40"/>
        <offset value="0.22"/>
      </scenario>
    </scenarios>
  </route>
  <route id="16" town="Town10HD">
    <waypoints>
      <position x="99.0" y="-29.1" z="0.0"/>
      <position x="99.0" y="49.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="99.2" y="-27.4" z="0.0" yaw="83.0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="85" town="Town10HD">
    <waypoints>
      <position x="107.4" y="-38.2" z="0.0"/>
      <position x="48.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="106.2" y="-41.3" z="0.0" yaw="246.1"/>
      </scenario>
    </scenarios>
  </route>
  <route id="23" town="Town10HD">
    <waypoints>
      <position x="-41.8" y="-19.2" z="0.0"/>
      <position x="-15.8" y="-57.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-41.8" y="-21.2" z="0.0" yaw="270.4"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="12" town="Town10HD">
    <waypoints>
      <position x="53.3" y="141.2" z="0.0"/>
      <position x="109.2" y="90.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="56.3" y="141.2" z="0.0" yaw="0.3"/>
        <distance value="26"/>
      </scenario>
    </scenarios>
  </route>
  <route id="110" town="Town10HD">
    <waypoints>
      <position x="-22.7" y="24.6" z="0.0"/>
      <position x="-2.7" y="24.7" z="0.0"/>
      <position x="22.3" y="28.2" z="0.0"/>
      <position x="40.5" y="47.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HighwayExit_1" type="HighwayExit">
        <trigger_point x="-20.7" y="24.6" z="0.0" yaw="0.2"/>
        <start_actor_flow x="-26.7" y="28.1" z="0.0"/>
        <end_actor_flow x="78.4" y="28.4" z="0.0"/>
        <flow_speed value="11"/>
        <source_dist_interval from="29" to="53"/>
      </scenario>
    </scenarios>
  </route>
  <route id="18" town="Town10HD">
    <waypoints>
      <position x="80.0" y="126.8" z="0.0"/>
      <position x="19.4" y="130.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="77.7" y="128.0" z="0.0" yaw="155.7"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="40" town="Town10HD">
    <waypoints>
      <position x="-75.5" y="127.4" z="0.0"/>
      <position x="-104.0" y="71.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="-77.9" y="126.3" z="0.0" yaw="205.1"/>
        <distance value="34"/>
        <direction value="right"/>
        <speed value="59"/>
      </scenario>
    </scenarios>
  </route>
  <route id="38" town="Town10HD">
    <waypoints>
      <position x="75.0" y="66.3" z="0.0"/>
      <position x="44.0" y="47.5" z="0.0"/>
      <position x="78.4" y="28.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTrafficV2_1" type="MergerIntoSlowTrafficV2">
        <trigger_point x="44.0" y="50.5" z="0.0" yaw="269.2"/>
        <start_actor_flow x="-13.7" y="28.1" z="0.0"/>
        <end_actor_flow x="78.4" y="28.4" z="0.0"/>
        <flow_speed value="7"/>
        <source_dist_interval from="25" to="41"/>
      </scenario>
    </scenarios>
  </route>
  <route id="30" town="Town10HD">
    <waypoints>
      <position x="-52.1" y="90.7" z="0.0"/>
      <position x="-80.3" y="125.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-52.0" y="92.7" z="0.0" yaw="89.8"/>
        <flow_speed value="8"/>
        <source_dist_interval from="29" to="44"/>
      </scenario>
    </scenarios>
  </route>
  <route id="15" town="Town10HD">
    <waypoints>
      <position x="-2.9" y="66.2" z="0.0"/>
      <position x="-41.7" y="46.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="EnterActorFlowV2_1" type="EnterActorFlowV2">
        <trigger_point x="-4.9" y="66.2" z="0.0" yaw="180.1"/>
        <start_actor_flow x="-41.5" y="112.9" z="0.0"/>
        <end_actor_flow x="-41.7" y="46.7" z="0.0"/>
        <flow_speed value="11"/>
        <source_dist_interval from="27" to="41"/>
      </scenario>
    </scenarios>
  </route>
  <route id="14" town="Town10HD">
    <waypoints>
      <position x="80.0" y="138.4" z="0.0"/>
      <position x="109.3" y="87.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="83.1" y="137.0" z="0.0" yaw="334.0"/>
        <distance value="32"/>
        <direction value="right"/>
        <speed value="43"/>
      </scenario>
    </scenarios>
  </route>
  <route id="19" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="40.5" y="46.9" z="0.0"/>
      <position x="81.0" y="69.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="InterurbanAdvancedActorFlow_1" type="InterurbanAdvancedActorFlow">
        <trigger_point x="40.4" y="43.9" z="0.0" yaw="89.2"/>
        <start_actor_flow x="84.0" y="66.4" z="0.0"/>
        <end_actor_flow x="2.1" y="66.3" z="0.0"/>
        <flow_speed value="10"/>
        <source_dist_interval from="22" to="36"/>
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="Town10HD">
    <waypoints>
      <position x="80.0" y="66.4" z="0.0"/>
      <position x="44.0" y="46.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="78.0" y="66.3" z="0.0" yaw="180.1"/>
      </scenario>
    </scenarios>
  </route>
  <route id="0" town="Town10HD">
    <waypoints>
      <position x="-73.4" y="-68.6" z="0.0"/>
      <position x="-113.7" y="-7.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="-76.9" y="-68.3" z="0.0" yaw="171.4"/>
        <distance value="41"/>
        <direction value="right"/>
        <speed value="56"/>
      </scenario>
    </scenarios>
  </route>
  <route id="52" town="Town10HD">
    <waypoints>
      <position x="64.0" y="69.8" z="0.0"/>
      <position x="98.6" y="94.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionRightTurn_1" type="NonSignalizedJunctionRightTurn">
        <trigger_point x="66.0" y="69.8" z="0.0" yaw="0.1"/>
        <flow_speed value="6"/>
        <source_dist_interval from="25" to="36"/>
      </scenario>
    </scenarios>
  </route>
  <route id="103" town="Town10HD">
    <waypoints>
      <position x="21.1" y="66.3" z="0.0"/>
      <position x="-22.9" y="66.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleOpensDoorTwoWays_1" type="VehicleOpensDoorTwoWays">
        <trigger_point x="20.1" y="66.3" z="0.0" yaw="180.1"/>
        <distance value="29"/>
        <frequency from="82" to="137"/>
      </scenario>
    </scenarios>
  </route>
  <route id="36" town="Town10HD">
    <waypoints>
      <position x="2.3" y="24.7" z="0.0"/>
      <position x="69.4" y="24.9" z="0.0"/>
      <position x="109.9" y="-17.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HighwayCutIn_1" type="HighwayCutIn">
        <trigger_point x="4.3" y="24.7" z="0.0" yaw="0.2"/>
        <other_actor_location x="44.0" y="50.5" z="0.0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="9" town="Town10HD">
    <waypoints>
      <position x="20.4" y="13.2" z="0.0"/>
      <position x="-24.6" y="13.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="17.4" y="13.2" z="0.0" yaw="180.2"/>
        <distance value="30"/>
        <direction value="right"/>
        <crossing_angle value="9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="13" town="Town10HD">
    <waypoints>
      <position x="75.0" y="66.3" z="0.0"/>
      <position x="44.0" y="47.5" z="0.0"/>
      <position x="78.4" y="28.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTraffic_1" type="MergerIntoSlowTraffic">
        <trigger_point x="44.0" y="50.5" z="0.0" yaw="269.2"/>
        <start_actor_flow x="-13.7" y="28.1" z="0.0"/>
        <end_actor_flow x="78.4" y="28.4" z="0.0"/>
        <flow_speed value="7"/>
        <source_dist_interval from="20" to="37"/>
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="Town10HD">
    <waypoints>
      <position x="-2.6" y="-64.5" z="0.0"/>
      <position x="-48.7" y="-31.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-5.3" y="-64.5" z="0.0" yaw="180.6"/>
        <flow_speed value="8"/>
        <source_dist_interval from="24" to="39"/>
      </scenario>
    </scenarios>
  </route>
  <route id="37" town="Town10HD">
    <waypoints>
      <position x="-2.9" y="66.2" z="0.0"/>
      <position x="-41.7" y="46.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="EnterActorFlow_1" type="EnterActorFlow">
        <trigger_point x="-4.9" y="66.2" z="0.0" yaw="180.1"/>
        <start_actor_flow x="-41.5" y="112.9" z="0.0"/>
        <end_actor_flow x="-41.7" y="46.7" z="0.0"/>
        <flow_speed value="8"/>
        <source_dist_interval from="22" to="42"/>
      </scenario>
    </scenarios>
  </route>
  <route id="1" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="40.5" y="46.9" z="0.0"/>
      <position x="15.1" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleTakingPriority_1" type="OppositeVehicleTakingPriority">
        <trigger_point x="40.4" y="43.9" z="0.0" yaw="89.2"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="65" town="Town10HD">
    <waypoints>
      <position x="3.0" y="69.8" z="0.0"/>
      <position x="44.0" y="46.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="InterurbanActorFlow_1" type="InterurbanActorFlow">
        <trigger_point x="5.0" y="69.8" z="0.0" yaw="0.1"/>
        <start_actor_flow x="84.0" y="66.4" z="0.0"/>
        <end_actor_flow x="2.1" y="66.3" z="0.0"/>
        <flow_speed value="9"/>
        <source_dist_interval from="24" to="34"/>
      </scenario>
    </scenarios>
  </route>
  <route id="10" town="Town10HD">
    <waypoints>
      <position x="-108.2" y="107.2" z="0.0"/>
      <position x="-83.1" y="135.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingExit_1" type="ParkingExit">
        <trigger_point x="-108.2" y="107.2" z="0.0" yaw="66.5"/>
        <direction value="right"/>
        <front_vehicle_distance value="9"/>
        <behind_vehicle_distance value="9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="Town10HD">
    <waypoints>
      <position x="-109.7" y="-26.9" z="0.0"/>
      <position x="-71.1" y="24.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-109.9" y="-24.8" z="0.0" yaw="94.0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="48" town="Town10HD">
    <waypoints>
      <position x="3.0" y="69.8" z="0.0"/>
      <position x="44.0" y="46.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionLeftTurn_1" type="NonSignalizedJunctionLeftTurn">
        <trigger_point x="5.0" y="69.8" z="0.0" yaw="0.1"/>
        <flow_speed value="11"/>
        <source_dist_interval from="28" to="51"/>
      </scenario>
    </scenarios>
  </route>
  <route id="8" town="Town10HD">
    <waypoints>
      <position x="-106.6" y="-8.2" z="0.0"/>
      <position x="-71.5" y="-61.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="-106.6" y="-11.2" z="0.0" yaw="270.6"/>
        <distance value="17"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
</routes>
