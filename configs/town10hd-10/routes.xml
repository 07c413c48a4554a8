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
      <position x="102.3" y="89.9" z="0.0"/>
      <position x="24.3" y="134.0" z="0.0"/>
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
      <position x="-72.8" y="13.0" z="0.0"/>
      <position x="-86.1" y="-58.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="7" town="Town10HD">
    <waypoints>
      <position x="75.7" y="136.1" z="0.0"/>
      <position x="106.4" y="-25.8" z="0.0"/>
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
      <position x="48.4" y="-57.4" z="0.0"/>
      <position x="69.1" y="13.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
</routes>
