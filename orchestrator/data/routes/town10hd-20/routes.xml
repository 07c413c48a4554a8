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
  <route id="10" town="Town10HD">
    <waypoints>
      <position x="96.4" y="-37.4" z="0.0"/>
      <position x="14.4" y="16.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="11" town="Town10HD">
    <waypoints>
      <position x="100.8" y="103.4" z="0.0"/>
      <position x="-4.2" y="133.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="12" town="Town10HD">
    <waypoints>
      <position x="108.5" y="100.7" z="0.0"/>
      <position x="96.5" y="-55.2" z="0.0"/>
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
      <position x="-103.1" y="-8.2" z="0.0"/>
      <position x="-52.3" y="-9.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="15" town="Town10HD">
    <waypoints>
      <position x="5.1" y="66.3" z="0.0"/>
      <position x="0.3" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="16" town="Town10HD">
    <waypoints>
      <position x="22.4" y="-57.4" z="0.0"/>
      <position x="99.4" y="-13.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="17" town="Town10HD">
    <waypoints>
      <position x="-108.6" y="-33.0" z="0.0"/>
      <position x="-107.6" y="99.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="18" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-8.8" z="0.0"/>
      <position x="-106.0" y="-48.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="19" town="Town10HD">
    <waypoints>
      <position x="10.3" y="28.2" z="0.0"/>
      <position x="78.4" y="127.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
</routes>
