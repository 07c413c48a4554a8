<?xml version="1.0" encoding="UTF-8"?>
<routes>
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
  <route id="3" town="Town10HD">
    <waypoints>
      <position x="-75.5" y="127.4" z="0.0"/>
      <position x="-103.9" y="81.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="-77.9" y="126.3" z="0.0" yaw="205.1"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="Town10HD">
    <waypoints>
      <position x="-21.8" y="-57.7" z="0.0"/>
      <position x="50.4" y="-57.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="-18.8" y="-57.7" z="0.0" yaw="0.6"/>
        <distance value="32"/>
        <direction value="right"/>
        <speed value="43"/>
      </scenario>
    </scenarios>
  </route>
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
  <route id="11" town="Town10HD">
    <waypoints>
      <position x="98.8" y="88.9" z="0.0"/>
      <position x="67.8" y="130.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="98.7" y="91.9" z="0.0" yaw="90.4"/>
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
  <route id="17" town="Town10HD">
    <waypoints>
      <position x="-87.4" y="-53.2" z="0.0"/>
      <position x="-52.3" y="-25.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-86.0" y="-54.1" z="0.0" yaw="329.2"/>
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
  <route id="20" town="Town10HD">
    <waypoints>
      <position x="-22.6" y="137.1" z="0.0"/>
      <position x="28.4" y="137.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-7.6" y="137.2" z="0.0" yaw="0.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="21" town="Town10HD">
    <waypoints>
      <position x="109.9" y="-11.3" z="0.0"/>
      <position x="65.9" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="109.9" y="-14.4" z="0.0" yaw="269.9"/>
        <distance value="40"/>
        <direction value="right"/>
        <speed value="44"/>
      </scenario>
    </scenarios>
  </route>
  <route id="22" town="Town10HD">
    <waypoints>
      <position x="-114.3" y="49.8" z="0.0"/>
      <position x="-93.4" y="128.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="-114.3" y="52.8" z="0.0" yaw="90.6"/>
        <distance value="41"/>
        <direction value="right"/>
        <speed value="42"/>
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
  <route id="24" town="Town10HD">
    <waypoints>
      <position x="-22.7" y="28.1" z="0.0"/>
      <position x="22.3" y="28.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="-19.7" y="28.1" z="0.0" yaw="0.2"/>
        <distance value="26"/>
        <direction value="right"/>
        <crossing_angle value="0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="25" town="Town10HD">
    <waypoints>
      <position x="90.4" y="-60.2" z="0.0"/>
      <position x="2.5" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="87.5" y="-62.0" z="0.0" yaw="209.8"/>
        <distance value="25"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="26" town="Town10HD">
    <waypoints>
      <position x="29.4" y="-57.4" z="0.0"/>
      <position x="88.3" y="-48.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="32.4" y="-57.4" z="0.0" yaw="360.0"/>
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
  <route id="28" town="Town10HD">
    <waypoints>
      <position x="-103.1" y="-8.2" z="0.0"/>
      <position x="-84.5" y="-54.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="-103.1" y="-11.2" z="0.0" yaw="270.6"/>
        <distance value="33"/>
        <direction value="right"/>
        <speed value="52"/>
      </scenario>
    </scenarios>
  </route>
  <route id="29" town="Town10HD">
    <waypoints>
      <position x="-104.0" y="68.7" z="0.0"/>
      <position x="-71.1" y="28.0" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-104.0" y="66.7" z="0.0" yaw="270.6"/>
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
  <route id="31" town="Town10HD">
    <waypoints>
      <position x="108.5" y="100.7" z="0.0"/>
      <position x="109.5" y="48.3" z="0.0"/>
      <position x="109.9" y="-17.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="109.5" y="51.3" z="0.0" yaw="270.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="32" town="Town10HD">
    <waypoints>
      <position x="104.1" y="-37.0" z="0.0"/>
      <position x="35.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="103.0" y="-39.9" z="0.0" yaw="246.1"/>
        <distance value="26"/>
      </scenario>
    </scenarios>
  </route>
  <route id="33" town="Town10HD">
    <waypoints>
      <position x="80.0" y="138.4" z="0.0"/>
      <position x="109.3" y="87.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="83.1" y="137.0" z="0.0" yaw="334.0"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="34" town="Town10HD">
    <waypoints>
      <position x="82.0" y="-53.1" z="0.0"/>
      <position x="99.0" y="-29.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingExit_1" type="ParkingExit">
        <trigger_point x="82.0" y="-53.1" z="0.0" yaw="29.2"/>
        <direction value="right"/>
        <front_vehicle_distance value="9"/>
        <behind_vehicle_distance value="9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="35" town="Town10HD">
    <waypoints>
      <position x="-21.8" y="-57.7" z="0.0"/>
      <position x="29.4" y="-57.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-6.8" y="-57.6" z="0.0" yaw="0.6"/>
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
  <route id="39" town="Town10HD">
    <waypoints>
      <position x="-114.3" y="49.8" z="0.0"/>
      <position x="-109.5" y="104.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="-114.3" y="52.8" z="0.0" yaw="90.6"/>
        <distance value="32"/>
        <direction value="right"/>
        <crossing_angle value="0"/>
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
  <route id="41" town="Town10HD">
    <waypoints>
      <position x="98.8" y="88.9" z="0.0"/>
      <position x="63.3" y="130.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="98.7" y="91.9" z="0.0" yaw="90.4"/>
        <distance value="37"/>
        <direction value="right"/>
        <speed value="41"/>
      </scenario>
    </scenarios>
  </route>
  <route id="42" town="Town10HD">
    <waypoints>
      <position x="-73.4" y="-68.6" z="0.0"/>
      <position x="-113.6" y="-16.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-76.9" y="-68.3" z="0.0" yaw="171.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="43" town="Town10HD">
    <waypoints>
      <position x="53.3" y="137.7" z="0.0"/>
      <position x="105.8" y="87.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="56.3" y="137.7" z="0.0" yaw="0.3"/>
        <distance value="22"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="44" town="Town10HD">
    <waypoints>
      <position x="-21.0" y="69.7" z="0.0"/>
      <position x="23.0" y="69.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="VehicleOpensDoorTwoWays_1" type="VehicleOpensDoorTwoWays">
        <trigger_point x="-20.0" y="69.7" z="0.0" yaw="0.1"/>
        <distance value="34"/>
        <frequency from="77" to="130"/>
      </scenario>
    </scenarios>
  </route>
  <route id="45" town="Town10HD">
    <waypoints>
      <position x="2.8" y="140.7" z="0.0"/>
      <position x="61.3" y="141.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="5.7" y="140.8" z="0.0" yaw="0.9"/>
        <distance value="32"/>
        <direction value="right"/>
        <speed value="46"/>
      </scenario>
    </scenarios>
  </route>
  <route id="46" town="Town10HD">
    <waypoints>
      <position x="-41.5" y="106.9" z="0.0"/>
      <position x="-9.0" y="69.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-41.5" y="104.9" z="0.0" yaw="269.8"/>
      </scenario>
    </scenarios>
  </route>
  <route id="47" town="Town10HD">
    <waypoints>
      <position x="-41.5" y="106.9" z="0.0"/>
      <position x="-15.0" y="69.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="-41.5" y="104.9" z="0.0" yaw="269.8"/>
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
  <route id="49" town="Town10HD">
    <waypoints>
      <position x="94.3" y="110.9" z="0.0"/>
      <position x="45.3" y="130.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="93.1" y="113.2" z="0.0" yaw="119.6"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="50" town="Town10HD">
    <waypoints>
      <position x="-48.8" y="-26.4" z="0.0"/>
      <position x="-48.7" y="47.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="-48.8" y="-24.4" z="0.0" yaw="90.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="51" town="Town10HD">
    <waypoints>
      <position x="63.8" y="-67.9" z="0.0"/>
      <position x="13.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="48.8" y="-67.9" z="0.0" yaw="180.0"/>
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
  <route id="53" town="Town10HD">
    <waypoints>
      <position x="-111.1" y="74.9" z="0.0"/>
      <position x="-76.8" y="134.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="-111.1" y="77.9" z="0.0" yaw="89.0"/>
        <distance value="30"/>
      </scenario>
    </scenarios>
  </route>
  <route id="54" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="40.5" y="46.9" z="0.0"/>
      <position x="2.1" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTraffic_1" type="MergerIntoSlowTraffic">
        <trigger_point x="40.4" y="43.9" z="0.0" yaw="89.2"/>
        <start_actor_flow x="84.0" y="66.4" z="0.0"/>
        <end_actor_flow x="2.1" y="66.3" z="0.0"/>
        <flow_speed value="5"/>
        <source_dist_interval from="28" to="38"/>
      </scenario>
    </scenarios>
  </route>
  <route id="55" town="Town10HD">
    <waypoints>
      <position x="-21.8" y="-57.7" z="0.0"/>
      <position x="31.4" y="-57.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="-18.8" y="-57.7" z="0.0" yaw="0.6"/>
        <distance value="31"/>
        <direction value="right"/>
        <crossing_angle value="4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="56" town="Town10HD">
    <waypoints>
      <position x="-73.4" y="-68.6" z="0.0"/>
      <position x="-113.7" y="-6.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="-76.9" y="-68.3" z="0.0" yaw="171.4"/>
        <distance value="41"/>
        <direction value="right"/>
        <speed value="44"/>
      </scenario>
    </scenarios>
  </route>
  <route id="57" town="Town10HD">
    <waypoints>
      <position x="-103.1" y="-8.2" z="0.0"/>
      <position x="-79.8" y="-56.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-103.1" y="-11.2" z="0.0" yaw="270.6"/>
      </scenario>
    </scenarios>
  </route>
  <route id="58" town="Town10HD">
    <waypoints>
      <position x="86.1" y="135.4" z="0.0"/>
      <position x="107.9" y="103.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingExit_1" type="ParkingExit">
        <trigger_point x="86.1" y="135.4" z="0.0" yaw="329.2"/>
        <direction value="right"/>
        <front_vehicle_distance value="9"/>
        <behind_vehicle_distance value="9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="59" town="Town10HD">
    <waypoints>
      <position x="80.0" y="126.8" z="0.0"/>
      <position x="21.3" y="130.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="77.7" y="128.0" z="0.0" yaw="155.7"/>
        <distance value="36"/>
        <direction value="right"/>
        <speed value="59"/>
      </scenario>
    </scenarios>
  </route>
  <route id="60" town="Town10HD">
    <waypoints>
      <position x="104.1" y="-37.0" z="0.0"/>
      <position x="37.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="103.0" y="-39.9" z="0.0" yaw="246.1"/>
        <distance value="15"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="61" town="Town10HD">
    <waypoints>
      <position x="-75.5" y="127.4" z="0.0"/>
      <position x="-104.0" y="79.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="-77.9" y="126.3" z="0.0" yaw="205.1"/>
        <distance value="32"/>
        <direction value="right"/>
        <speed value="57"/>
      </scenario>
    </scenarios>
  </route>
  <route id="62" town="Town10HD">
    <waypoints>
      <position x="-52.1" y="90.7" z="0.0"/>
      <position x="-84.6" y="122.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-52.0" y="92.7" z="0.0" yaw="89.8"/>
      </scenario>
    </scenarios>
  </route>
  <route id="63" town="Town10HD">
    <waypoints>
      <position x="-12.6" y="13.1" z="0.0"/>
      <position x="-76.8" y="13.0" z="0.0"/>
      <position x="-106.6" y="-14.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-68.8" y="13.0" z="0.0" yaw="180.2"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="64" town="Town10HD">
    <waypoints>
      <position x="54.4" y="-57.4" z="0.0"/>
      <position x="98.4" y="-31.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="57.4" y="-57.4" z="0.0" yaw="360.0"/>
        <direction value="right"/>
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
  <route id="66" town="Town10HD">
    <waypoints>
      <position x="28.3" y="141.0" z="0.0"/>
      <position x="80.0" y="138.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="43.3" y="141.1" z="0.0" yaw="0.3"/>
      </scenario>
    </scenarios>
  </route>
  <route id="67" town="Town10HD">
    <waypoints>
      <position x="-4.6" y="16.7" z="0.0"/>
      <position x="-48.7" y="47.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-6.6" y="16.7" z="0.0" yaw="180.2"/>
        <flow_speed value="11"/>
        <source_dist_interval from="20" to="33"/>
      </scenario>
    </scenarios>
  </route>
  <route id="68" town="Town10HD">
    <waypoints>
      <position x="-107.5" y="68.6" z="0.0"/>
      <position x="-106.6" y="-14.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="-107.5" y="66.6" z="0.0" yaw="270.6"/>
      </scenario>
    </scenarios>
  </route>
  <route id="69" town="Town10HD">
    <waypoints>
      <position x="2.8" y="140.7" z="0.0"/>
      <position x="59.3" y="141.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="5.7" y="140.8" z="0.0" yaw="0.9"/>
        <distance value="35"/>
        <direction value="right"/>
        <crossing_angle value="6"/>
      </scenario>
    </scenarios>
  </route>
  <route id="70" town="Town10HD">
    <waypoints>
      <position x="-75.5" y="127.4" z="0.0"/>
      <position x="-104.0" y="79.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-77.9" y="126.3" z="0.0" yaw="205.1"/>
      </scenario>
    </scenarios>
  </route>
  <route id="71" town="Town10HD">
    <waypoints>
      <position x="-52.3" y="-26.4" z="0.0"/>
      <position x="-79.0" y="13.0" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-52.3" y="-24.4" z="0.0" yaw="90.4"/>
        <flow_speed value="7"/>
        <source_dist_interval from="30" to="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="72" town="Town10HD">
    <waypoints>
      <position x="88.4" y="-57.3" z="0.0"/>
      <position x="10.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="85.8" y="-59.0" z="0.0" yaw="209.8"/>
        <distance value="26"/>
      </scenario>
    </scenarios>
  </route>
  <route id="73" town="Town10HD">
    <waypoints>
      <position x="28.3" y="141.0" z="0.0"/>
      <position x="104.3" y="114.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="31.3" y="141.0" z="0.0" yaw="0.3"/>
        <distance value="42"/>
        <direction value="right"/>
        <speed value="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="74" town="Town10HD">
    <waypoints>
      <position x="-21.8" y="-57.7" z="0.0"/>
      <position x="39.4" y="-57.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="-18.8" y="-57.7" z="0.0" yaw="0.6"/>
        <distance value="34"/>
        <direction value="right"/>
        <speed value="50"/>
      </scenario>
    </scenarios>
  </route>
  <route id="75" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="40.5" y="46.9" z="0.0"/>
      <position x="2.1" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="EnterActorFlowV2_1" type="EnterActorFlowV2">
        <trigger_point x="40.4" y="43.9" z="0.0" yaw="89.2"/>
        <start_actor_flow x="84.0" y="66.4" z="0.0"/>
        <end_actor_flow x="2.1" y="66.3" z="0.0"/>
        <flow_speed value="9"/>
        <source_dist_interval from="20" to="37"/>
      </scenario>
    </scenarios>
  </route>
  <route id="76" town="Town10HD">
    <waypoints>
      <position x="-4.1" y="130.2" z="0.0"/>
      <position x="-45.0" y="97.0" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="-6.1" y="130.2" z="0.0" yaw="180.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="77" town="Town10HD">
    <waypoints>
      <position x="-114.3" y="49.8" z="0.0"/>
      <position x="-96.7" y="125.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="-114.3" y="52.8" z="0.0" yaw="90.6"/>
        <distance value="15"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="78" town="Town10HD">
    <waypoints>
      <position x="-2.9" y="66.2" z="0.0"/>
      <position x="-41.7" y="46.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTrafficV2_1" type="MergerIntoSlowTrafficV2">
        <trigger_point x="-4.9" y="66.2" z="0.0" yaw="180.1"/>
        <start_actor_flow x="-41.5" y="112.9" z="0.0"/>
        <end_actor_flow x="-41.7" y="46.7" z="0.0"/>
        <flow_speed value="7"/>
        <source_dist_interval from="30" to="53"/>
      </scenario>
    </scenarios>
  </route>
  <route id="79" town="Town10HD">
    <waypoints>
      <position x="-103.1" y="-8.2" z="0.0"/>
      <position x="-81.4" y="-56.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="-103.1" y="-11.2" z="0.0" yaw="270.6"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="80" town="Town10HD">
    <waypoints>
      <position x="78.7" y="135.1" z="0.0"/>
      <position x="105.7" y="93.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="91.8" y="126.6" z="0.0" yaw="315.0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="81" town="Town10HD">
    <waypoints>
      <position x="90.4" y="-60.2" z="0.0"/>
      <position x="20.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="87.5" y="-62.0" z="0.0" yaw="209.8"/>
        <distance value="35"/>
        <direction value="right"/>
        <speed value="45"/>
      </scenario>
    </scenarios>
  </route>
  <route id="82" town="Town10HD">
    <waypoints>
      <position x="91.7" y="115.5" z="0.0"/>
      <position x="66.9" y="130.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingExit_1" type="ParkingExit">
        <trigger_point x="91.7" y="115.5" z="0.0" yaw="123.1"/>
        <direction value="right"/>
        <front_vehicle_distance value="9"/>
        <behind_vehicle_distance value="9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="83" town="Town10HD">
    <waypoints>
      <position x="-2.5" y="-68.0" z="0.0"/>
      <position x="-80.3" y="-67.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="-5.3" y="-68.0" z="0.0" yaw="180.6"/>
      </scenario>
    </scenarios>
  </route>
  <route id="84" town="Town10HD">
    <waypoints>
      <position x="80.0" y="126.8" z="0.0"/>
      <position x="35.3" y="130.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="77.7" y="128.0" z="0.0" yaw="155.7"/>
        <distance value="27"/>
        <direction value="right"/>
        <crossing_angle value="12"/>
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
  <route id="86" town="Town10HD">
    <waypoints>
      <position x="3.0" y="69.8" z="0.0"/>
      <position x="44.0" y="46.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PedestrianCrossing_1" type="PedestrianCrossing">
        <trigger_point x="5.0" y="69.8" z="0.0" yaw="0.1"/>
      </scenario>
    </scenarios>
  </route>
  <route id="87" town="Town10HD">
    <waypoints>
      <position x="21.1" y="66.3" z="0.0"/>
      <position x="-22.9" y="66.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacleTwoWays_1" type="ParkedObstacleTwoWays">
        <trigger_point x="20.1" y="66.3" z="0.0" yaw="180.1"/>
        <distance value="28"/>
        <frequency from="82" to="142"/>
      </scenario>
    </scenarios>
  </route>
  <route id="88" town="Town10HD">
    <waypoints>
      <position x="54.4" y="-57.4" z="0.0"/>
      <position x="97.4" y="-35.0" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="57.4" y="-57.4" z="0.0" yaw="360.0"/>
        <distance value="33"/>
        <direction value="right"/>
        <speed value="42"/>
      </scenario>
    </scenarios>
  </route>
  <route id="89" town="Town10HD">
    <waypoints>
      <position x="109.9" y="-11.3" z="0.0"/>
      <position x="63.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="109.9" y="-14.4" z="0.0" yaw="269.9"/>
        <distance value="36"/>
        <direction value="right"/>
        <speed value="53"/>
      </scenario>
    </scenarios>
  </route>
  <route id="90" town="Town10HD">
    <waypoints>
      <position x="64.0" y="69.8" z="0.0"/>
      <position x="98.0" y="99.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="66.0" y="69.8" z="0.0" yaw="0.1"/>
      </scenario>
    </scenarios>
  </route>
  <route id="91" town="Town10HD">
    <waypoints>
      <position x="2.8" y="137.2" z="0.0"/>
      <position x="81.6" y="133.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="5.8" y="137.3" z="0.0" yaw="0.9"/>
        <distance value="26"/>
      </scenario>
    </scenarios>
  </route>
  <route id="92" town="Town10HD">
    <waypoints>
      <position x="-73.4" y="-68.6" z="0.0"/>
      <position x="-113.5" y="-18.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="-76.9" y="-68.3" z="0.0" yaw="171.4"/>
        <direction value="right"/>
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
  <route id="94" town="Town10HD">
    <waypoints>
      <position x="-2.9" y="66.2" z="0.0"/>
      <position x="-41.7" y="46.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTraffic_1" type="MergerIntoSlowTraffic">
        <trigger_point x="-4.9" y="66.2" z="0.0" yaw="180.1"/>
        <start_actor_flow x="-41.5" y="112.9" z="0.0"/>
        <end_actor_flow x="-41.7" y="46.7" z="0.0"/>
        <flow_speed value="8"/>
        <source_dist_interval from="24" to="48"/>
      </scenario>
    </scenarios>
  </route>
  <route id="95" town="Town10HD">
    <waypoints>
      <position x="-21.8" y="-57.7" z="0.0"/>
      <position x="55.4" y="-57.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="-18.8" y="-57.7" z="0.0" yaw="0.6"/>
        <distance value="15"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="96" town="Town10HD">
    <waypoints>
      <position x="54.4" y="-57.4" z="0.0"/>
      <position x="93.9" y="-42.0" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="68.9" y="-57.2" z="0.0" yaw="5.9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="97" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="40.5" y="46.9" z="0.0"/>
      <position x="2.1" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="EnterActorFlow_1" type="EnterActorFlow">
        <trigger_point x="40.4" y="43.9" z="0.0" yaw="89.2"/>
        <start_actor_flow x="84.0" y="66.4" z="0.0"/>
        <end_actor_flow x="2.1" y="66.3" z="0.0"/>
        <flow_speed value="9"/>
        <source_dist_interval from="29" to="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="98" town="Town10HD">
    <waypoints>
      <position x="63.8" y="-67.9" z="0.0"/>
      <position x="6.4" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="60.8" y="-67.9" z="0.0" yaw="180.0"/>
        <distance value="36"/>
        <direction value="right"/>
        <crossing_angle value="7"/>
      </scenario>
    </scenarios>
  </route>
  <route id="99" town="Town10HD">
    <waypoints>
      <position x="53.3" y="141.2" z="0.0"/>
      <position x="109.1" y="96.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ConstructionObstacle_1" type="ConstructionObstacle">
        <trigger_point x="56.3" y="141.2" z="0.0" yaw="0.3"/>
        <distance value="40"/>
        <direction value="right"/>
        <speed value="55"/>
      </scenario>
    </scenarios>
  </route>
  <route id="100" town="Town10HD">
    <waypoints>
      <position x="-89.4" y="-56.1" z="0.0"/>
      <position x="-15.8" y="-61.2" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="-87.8" y="-57.1" z="0.0" yaw="329.2"/>
      </scenario>
    </scenarios>
  </route>
  <route id="101" town="Town10HD">
    <waypoints>
      <position x="-114.6" y="74.8" z="0.0"/>
      <position x="-84.1" y="135.0" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-114.6" y="78.0" z="0.0" yaw="89.0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="102" town="Town10HD">
    <waypoints>
      <position x="63.4" y="28.4" z="0.0"/>
      <position x="99.0" y="49.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="OppositeVehicleRunningRedLight_1" type="OppositeVehicleRunningRedLight">
        <trigger_point x="65.4" y="28.4" z="0.0" yaw="0.2"/>
        <direction value="left"/>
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
  <route id="104" town="Town10HD">
    <waypoints>
      <position x="94.3" y="110.9" z="0.0"/>
      <position x="46.3" y="130.6" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="93.1" y="113.2" z="0.0" yaw="119.6"/>
        <distance value="36"/>
        <direction value="right"/>
        <speed value="50"/>
      </scenario>
    </scenarios>
  </route>
  <route id="105" town="Town10HD">
    <waypoints>
      <position x="57.8" y="-67.9" z="0.0"/>
      <position x="22.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingExit_1" type="ParkingExit">
        <trigger_point x="57.8" y="-67.9" z="0.0" yaw="180.0"/>
        <direction value="right"/>
        <front_vehicle_distance value="9"/>
        <behind_vehicle_distance value="9"/>
      </scenario>
    </scenarios>
  </route>
  <route id="106" town="Town10HD">
    <waypoints>
      <position x="99.5" y="-21.7" z="0.0"/>
      <position x="99.0" y="47.1" z="0.0"/>
      <position x="68.0" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="BlockedIntersection_1" type="BlockedIntersection">
        <trigger_point x="99.1" y="44.1" z="0.0" yaw="90.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="107" town="Town10HD">
    <waypoints>
      <position x="90.4" y="-60.2" z="0.0"/>
      <position x="10.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="Accident_1" type="Accident">
        <trigger_point x="87.5" y="-62.0" z="0.0" yaw="209.8"/>
        <distance value="39"/>
        <direction value="right"/>
        <speed value="46"/>
      </scenario>
    </scenarios>
  </route>
  <route id="108" town="Town10HD">
    <waypoints>
      <position x="29.4" y="-57.4" z="0.0"/>
      <position x="87.0" y="-49.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCutIn_1" type="ParkingCutIn">
        <trigger_point x="32.4" y="-57.4" z="0.0" yaw="360.0"/>
        <direction value="right"/>
      </scenario>
    </scenarios>
  </route>
  <route id="109" town="Town10HD">
    <waypoints>
      <position x="29.4" y="-60.9" z="0.0"/>
      <position x="78.5" y="-58.5" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="44.4" y="-60.9" z="0.0" yaw="360.0"/>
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
  <route id="111" town="Town10HD">
    <waypoints>
      <position x="2.8" y="140.7" z="0.0"/>
      <position x="90.8" y="132.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="StaticCutIn_1" type="StaticCutIn">
        <trigger_point x="5.7" y="140.8" z="0.0" yaw="0.9"/>
        <distance value="25"/>
        <direction value="left"/>
      </scenario>
    </scenarios>
  </route>
  <route id="112" town="Town10HD">
    <waypoints>
      <position x="75.0" y="66.3" z="0.0"/>
      <position x="44.0" y="47.5" z="0.0"/>
      <position x="69.4" y="28.4" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="NonSignalizedJunctionRightTurn_1" type="NonSignalizedJunctionRightTurn">
        <trigger_point x="44.0" y="50.5" z="0.0" yaw="269.2"/>
        <flow_speed value="8"/>
        <source_dist_interval from="20" to="35"/>
      </scenario>
    </scenarios>
  </route>
  <route id="113" town="Town10HD">
    <waypoints>
      <position x="-4.6" y="13.2" z="0.0"/>
      <position x="-41.9" y="-13.8" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-6.6" y="13.2" z="0.0" yaw="180.2"/>
        <flow_speed value="5"/>
        <source_dist_interval from="23" to="40"/>
      </scenario>
    </scenarios>
  </route>
  <route id="114" town="Town10HD">
    <waypoints>
      <position x="81.7" y="129.9" z="0.0"/>
      <position x="4.4" y="133.7" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="YieldToEmergencyVehicle_1" type="YieldToEmergencyVehicle">
        <trigger_point x="79.1" y="131.1" z="0.0" yaw="155.7"/>
        <distance value="27"/>
      </scenario>
    </scenarios>
  </route>
  <route id="115" town="Town10HD">
    <waypoints>
      <position x="90.4" y="-60.2" z="0.0"/>
      <position x="39.8" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkingCrossingPedestrian_1" type="ParkingCrossingPedestrian">
        <trigger_point x="87.5" y="-62.0" z="0.0" yaw="209.8"/>
        <distance value="28"/>
        <direction value="right"/>
        <crossing_angle value="0"/>
      </scenario>
    </scenarios>
  </route>
  <route id="116" town="Town10HD">
    <waypoints>
      <position x="-22.6" y="140.6" z="0.0"/>
      <position x="43.3" y="141.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-19.6" y="140.6" z="0.0" yaw="0.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="117" town="Town10HD">
    <waypoints>
      <position x="-4.1" y="130.2" z="0.0"/>
      <position x="-80.3" y="125.1" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="PriorityAtJunction_1" type="PriorityAtJunction">
        <trigger_point x="-6.1" y="130.2" z="0.0" yaw="180.4"/>
      </scenario>
    </scenarios>
  </route>
  <route id="118" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="40.5" y="46.9" z="0.0"/>
      <position x="2.1" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="MergerIntoSlowTrafficV2_1" type="MergerIntoSlowTrafficV2">
        <trigger_point x="40.4" y="43.9" z="0.0" yaw="89.2"/>
        <start_actor_flow x="84.0" y="66.4" z="0.0"/>
        <end_actor_flow x="2.1" y="66.3" z="0.0"/>
        <flow_speed value="8"/>
        <source_dist_interval from="27" to="37"/>
      </scenario>
    </scenarios>
  </route>
  <route id="119" town="Town10HD">
    <waypoints>
      <position x="63.8" y="-67.9" z="0.0"/>
      <position x="3.5" y="-67.9" z="0.0"/>
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="60.8" y="-67.9" z="0.0" yaw="180.0"/>
        <distance value="34"/>
        <direction value="right"/>
        <speed value="57"/>
      </scenario>
    </scenarios>
  </route>
</routes>
