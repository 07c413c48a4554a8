<?xml version="1.0" encoding="UTF-8"?>
<routes>
  <route id="0" town="Gridley">
    <waypoints>
      <position x="178.2" y="269.0" z="0.0"/>
      <position x="222.0" y="321.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="1" town="Gridley">
    <waypoints>
      <position x="45.2" y="222.8" z="0.0"/>
      <position x="93.0" y="185.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="2" town="Gridley">
    <waypoints>
      <position x="126.3" y="41.8" z="0.0"/>
      <position x="204.0" y="41.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="3" town="Gridley">
    <waypoints>
      <position x="181.8" y="221.0" z="0.0"/>
      <position x="228.0" y="181.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="4" town="Gridley">
    <waypoints>
      <position x="51.8" y="81.6" z="0.0"/>
      <position x="114.5" y="41.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="5" town="Gridley">
    <waypoints>
      <position x="275.0" y="181.8" z="0.0"/>
      <position x="321.8" y="141.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="6" town="Gridley">
    <waypoints>
      <position x="234.4" y="314.8" z="0.0"/>
      <position x="181.8" y="273.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="7" town="Gridley">
    <waypoints>
      <position x="34.8" y="138.3" z="0.0"/>
      <position x="34.8" y="233.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="8" town="Gridley">
    <waypoints>
      <position x="321.8" y="225.4" z="0.0"/>
      <position x="271.0" y="178.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="9" town="Gridley">
    <waypoints>
      <position x="87.0" y="174.8" z="0.0"/>
      <position x="45.3" y="117.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="10" town="Gridley">
    <waypoints>
      <position x="181.8" y="106.0" z="0.0"/>
      <position x="139.0" y="34.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="11" town="Gridley">
    <waypoints>
      <position x="314.8" y="265.0" z="0.0"/>
      <position x="269.0" y="314.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
</routes>
