<?xml version="1.0" encoding="UTF-8"?>
<routes>
  <route id="0" town="Town10HD">
    <waypoints>
      <position x="-109.8" y="-25.9" z="0.0"/>
      <position x="-19.7" y="24.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="1" town="Town10HD">
    <waypoints>
      <position x="-52.1" y="89.7" z="0.0"/>
      <position x="-102.2" y="92.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="2" town="Town10HD">
    <waypoints>
      <position x="22.8" y="-67.9" z="0.0"/>
      <position x="-84.7" y="-66.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="3" town="Town10HD">
    <waypoints>
      <position x="-41.9" y="-13.8" z="0.0"/>
      <position x="32.4" y="-60.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="4" town="Town10HD">
    <waypoints>
      <position x="-15.6" y="137.1" z="0.0"/>
      <position x="91.0" y="127.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="5" town="Town10HD">
    <waypoints>
      <position x="-5.0" y="69.7" z="0.0"/>
      <position x="71.4" y="28.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="6" town="Town10HD">
    <waypoints>
      <position x="-52.3" y="-25.4" z="0.0"/>
      <position x="-103.0" y="-22.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="7" town="Town10HD">
    <waypoints>
      <position x="-108.2" y="107.2" z="0.0"/>
      <position x="-5.6" y="140.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="8" town="Town10HD">
    <waypoints>
      <position x="3.4" y="16.7" z="0.0"/>
      <position x="-48.5" y="108.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="9" town="Town10HD">
    <waypoints>
      <position x="-12.1" y="130.1" z="0.0"/>
      <position x="-11.0" y="69.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
</routes>
