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
  <route id="10" town="Town10HD">
    <waypoints>
      <position x="-23.6" y="137.1" z="0.0"/>
      <position x="91.7" y="131.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="11" town="Town10HD">
    <waypoints>
      <position x="92.6" y="-54.1" z="0.0"/>
      <position x="-20.3" y="-64.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="12" town="Town10HD">
    <waypoints>
      <position x="-52.2" y="-36.4" z="0.0"/>
      <position x="-52.0" y="91.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="13" town="Town10HD">
    <waypoints>
      <position x="-48.8" y="-28.4" z="0.0"/>
      <position x="72.4" y="24.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="14" town="Town10HD">
    <waypoints>
      <position x="61.3" y="130.7" z="0.0"/>
      <position x="-16.0" y="69.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="15" town="Town10HD">
    <waypoints>
      <position x="-99.2" y="116.6" z="0.0"/>
      <position x="26.4" y="141.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="16" town="Town10HD">
    <waypoints>
      <position x="15.4" y="-57.4" z="0.0"/>
      <position x="99.4" y="-19.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="17" town="Town10HD">
    <waypoints>
      <position x="-100.7" y="-55.4" z="0.0"/>
      <position x="-113.9" y="86.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="18" town="Town10HD">
    <waypoints>
      <position x="67.4" y="24.9" z="0.0"/>
      <position x="94.1" y="-52.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="19" town="Town10HD">
    <waypoints>
      <position x="-52.2" y="-29.4" z="0.0"/>
      <position x="-103.0" y="-22.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
</routes>
