<?xml version="1.0" encoding="UTF-8"?>
<routes>
  <route id="0" town="Town10HD">
    <waypoints>
      <position x="-81.7" y="24.5" z="0.0"/>
      <position x="-84.7" y="-66.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="1" town="Town10HD">
    <waypoints>
      <position x="-13.6" y="13.1" z="0.0"/>
      <position x="-79.0" y="-57.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="2" town="Town10HD">
    <waypoints>
      <position x="15.8" y="-64.4" z="0.0"/>
      <position x="-110.1" y="-10.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="3" town="Town10HD">
    <waypoints>
      <position x="-13.0" y="69.7" z="0.0"/>
      <position x="63.3" y="134.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="4" town="Town10HD">
    <waypoints>
      <position x="78.2" y="-66.0" z="0.0"/>
      <position x="-24.3" y="-68.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="5" town="Town10HD">
    <waypoints>
      <position x="5.4" y="16.7" z="0.0"/>
      <position x="-110.9" y="54.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="6" town="Town10HD">
    <waypoints>
      <position x="-103.3" y="86.8" z="0.0"/>
      <position x="12.3" y="28.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="7" town="Town10HD">
    <waypoints>
      <position x="30.3" y="134.0" z="0.0"/>
      <position x="-107.3" y="52.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="8" town="Town10HD">
    <waypoints>
      <position x="104.7" y="102.1" z="0.0"/>
      <position x="7.4" y="16.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="9" town="Town10HD">
    <waypoints>
      <position x="-82.7" y="28.0" z="0.0"/>
      <position x="-98.0" y="104.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="10" town="Town10HD">
    <waypoints>
      <position x="-8.8" y="-57.6" z="0.0"/>
      <position x="102.9" y="-13.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="11" town="Town10HD">
    <waypoints>
      <position x="-6.6" y="140.7" z="0.0"/>
      <position x="108.7" y="99.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="12" town="Town10HD">
    <waypoints>
      <position x="-105.6" y="93.1" z="0.0"/>
      <position x="-106.4" y="-24.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="13" town="Town10HD">
    <waypoints>
      <position x="-97.4" y="-53.8" z="0.0"/>
      <position x="5.3" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="14" town="Town10HD">
    <waypoints>
      <position x="-12.0" y="69.7" z="0.0"/>
      <position x="95.4" y="108.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="15" town="Town10HD">
    <waypoints>
      <position x="-107.2" y="84.4" z="0.0"/>
      <position x="-80.6" y="-56.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="16" town="Town10HD">
    <waypoints>
      <position x="104.5" y="-36.0" z="0.0"/>
      <position x="-12.3" y="-64.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="17" town="Town10HD">
    <waypoints>
      <position x="-105.0" y="105.8" z="0.0"/>
      <position x="-14.6" y="137.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="18" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-23.2" z="0.0"/>
      <position x="-109.1" y="-42.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="19" town="Town10HD">
    <waypoints>
      <position x="61.3" y="130.7" z="0.0"/>
      <position x="-4.0" y="69.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="20" town="Town10HD">
    <waypoints>
      <position x="-91.8" y="-58.6" z="0.0"/>
      <position x="-8.7" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="21" town="Town10HD">
    <waypoints>
      <position x="-0.9" y="66.2" z="0.0"/>
      <position x="23.3" y="28.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="22" town="Town10HD">
    <waypoints>
      <position x="-106.6" y="-15.2" z="0.0"/>
      <position x="21.4" y="-60.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="23" town="Town10HD">
    <waypoints>
      <position x="68.9" y="-57.2" z="0.0"/>
      <position x="1.4" y="16.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="24" town="Town10HD">
    <waypoints>
      <position x="105.3" y="-33.0" z="0.0"/>
      <position x="14.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="25" town="Town10HD">
    <waypoints>
      <position x="-1.7" y="24.7" z="0.0"/>
      <position x="89.3" y="-56.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="26" town="Town10HD">
    <waypoints>
      <position x="-41.8" y="-7.8" z="0.0"/>
      <position x="88.9" y="-47.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="27" town="Town10HD">
    <waypoints>
      <position x="-96.9" y="113.6" z="0.0"/>
      <position x="-78.1" y="-60.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="28" town="Town10HD">
    <waypoints>
      <position x="97.6" y="-48.8" z="0.0"/>
      <position x="-48.8" y="-8.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="29" town="Town10HD">
    <waypoints>
      <position x="74.0" y="-56.3" z="0.0"/>
      <position x="14.4" y="13.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="30" town="Town10HD">
    <waypoints>
      <position x="-103.3" y="109.5" z="0.0"/>
      <position x="11.7" y="140.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="31" town="Town10HD">
    <waypoints>
      <position x="-19.8" y="-57.7" z="0.0"/>
      <position x="98.6" y="-30.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="32" town="Town10HD">
    <waypoints>
      <position x="-102.5" y="-39.9" z="0.0"/>
      <position x="-2.3" y="-61.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="33" town="Town10HD">
    <waypoints>
      <position x="-71.8" y="16.5" z="0.0"/>
      <position x="-110.2" y="88.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="34" town="Town10HD">
    <waypoints>
      <position x="-0.7" y="28.2" z="0.0"/>
      <position x="-6.9" y="66.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="35" town="Town10HD">
    <waypoints>
      <position x="-41.9" y="-13.8" z="0.0"/>
      <position x="32.4" y="-60.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="36" town="Town10HD">
    <waypoints>
      <position x="106.3" y="-26.8" z="0.0"/>
      <position x="23.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="37" town="Town10HD">
    <waypoints>
      <position x="103.0" y="-47.3" z="0.0"/>
      <position x="-88.9" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="38" town="Town10HD">
    <waypoints>
      <position x="-109.8" y="-25.9" z="0.0"/>
      <position x="12.3" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="39" town="Town10HD">
    <waypoints>
      <position x="9.0" y="69.8" z="0.0"/>
      <position x="56.3" y="130.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="40" town="Town10HD">
    <waypoints>
      <position x="-11.6" y="16.7" z="0.0"/>
      <position x="-105.8" y="103.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="41" town="Town10HD">
    <waypoints>
      <position x="1.4" y="13.2" z="0.0"/>
      <position x="-95.3" y="-45.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="42" town="Town10HD">
    <waypoints>
      <position x="82.5" y="129.4" z="0.0"/>
      <position x="-100.7" y="106.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="43" town="Town10HD">
    <waypoints>
      <position x="97.7" y="-34.2" z="0.0"/>
      <position x="12.4" y="16.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="44" town="Town10HD">
    <waypoints>
      <position x="-22.8" y="-57.7" z="0.0"/>
      <position x="90.8" y="-46.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="45" town="Town10HD">
    <waypoints>
      <position x="-83.7" y="24.5" z="0.0"/>
      <position x="-80.3" y="-67.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="46" town="Town10HD">
    <waypoints>
      <position x="-96.3" y="107.8" z="0.0"/>
      <position x="15.3" y="28.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="47" town="Town10HD">
    <waypoints>
      <position x="-113.5" y="-19.8" z="0.0"/>
      <position x="-113.3" y="90.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="48" town="Town10HD">
    <waypoints>
      <position x="-45.4" y="-12.8" z="0.0"/>
      <position x="-104.5" y="-43.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="49" town="Town10HD">
    <waypoints>
      <position x="88.9" y="-47.9" z="0.0"/>
      <position x="1.4" y="13.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="50" town="Town10HD">
    <waypoints>
      <position x="-111.0" y="71.9" z="0.0"/>
      <position x="39.3" y="141.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="51" town="Town10HD">
    <waypoints>
      <position x="-15.8" y="-61.2" z="0.0"/>
      <position x="97.9" y="-42.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="52" town="Town10HD">
    <waypoints>
      <position x="2.5" y="-67.9" z="0.0"/>
      <position x="-113.6" y="-16.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="53" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-10.8" z="0.0"/>
      <position x="-110.0" y="-17.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="54" town="Town10HD">
    <waypoints>
      <position x="63.0" y="69.8" z="0.0"/>
      <position x="-5.1" y="130.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="55" town="Town10HD">
    <waypoints>
      <position x="-9.9" y="66.2" z="0.0"/>
      <position x="4.3" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="56" town="Town10HD">
    <waypoints>
      <position x="98.0" y="99.9" z="0.0"/>
      <position x="-7.1" y="130.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="57" town="Town10HD">
    <waypoints>
      <position x="-111.0" y="80.0" z="0.0"/>
      <position x="9.8" y="137.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="58" town="Town10HD">
    <waypoints>
      <position x="-45.0" y="102.0" z="0.0"/>
      <position x="-114.6" y="72.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="59" town="Town10HD">
    <waypoints>
      <position x="85.6" y="-50.7" z="0.0"/>
      <position x="4.4" y="13.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="60" town="Town10HD">
    <waypoints>
      <position x="23.8" y="-64.4" z="0.0"/>
      <position x="-48.8" y="-10.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="61" town="Town10HD">
    <waypoints>
      <position x="-8.7" y="28.2" z="0.0"/>
      <position x="11.1" y="66.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="62" town="Town10HD">
    <waypoints>
      <position x="-86.0" y="-54.1" z="0.0"/>
      <position x="94.4" y="-41.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="63" town="Town10HD">
    <waypoints>
      <position x="-19.6" y="140.6" z="0.0"/>
      <position x="84.3" y="132.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="64" town="Town10HD">
    <waypoints>
      <position x="109.2" y="-31.6" z="0.0"/>
      <position x="-19.3" y="-68.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="65" town="Town10HD">
    <waypoints>
      <position x="-98.1" y="-53.1" z="0.0"/>
      <position x="-3.7" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="66" town="Town10HD">
    <waypoints>
      <position x="68.0" y="69.8" z="0.0"/>
      <position x="27.3" y="130.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="67" town="Town10HD">
    <waypoints>
      <position x="38.8" y="-64.4" z="0.0"/>
      <position x="-106.3" y="-39.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="68" town="Town10HD">
    <waypoints>
      <position x="-45.4" y="-12.8" z="0.0"/>
      <position x="-110.0" y="-22.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="69" town="Town10HD">
    <waypoints>
      <position x="-52.2" y="-29.4" z="0.0"/>
      <position x="-103.0" y="-18.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="70" town="Town10HD">
    <waypoints>
      <position x="-103.3" y="109.5" z="0.0"/>
      <position x="76.7" y="139.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="71" town="Town10HD">
    <waypoints>
      <position x="94.3" y="110.9" z="0.0"/>
      <position x="-10.1" y="130.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="72" town="Town10HD">
    <waypoints>
      <position x="-10.2" y="133.6" z="0.0"/>
      <position x="-107.3" y="53.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="73" town="Town10HD">
    <waypoints>
      <position x="-48.8" y="-26.4" z="0.0"/>
      <position x="71.4" y="24.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="74" town="Town10HD">
    <waypoints>
      <position x="67.0" y="69.8" z="0.0"/>
      <position x="33.3" y="130.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="75" town="Town10HD">
    <waypoints>
      <position x="-22.8" y="-61.2" z="0.0"/>
      <position x="99.2" y="-27.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="76" town="Town10HD">
    <waypoints>
      <position x="103.0" y="-39.9" z="0.0"/>
      <position x="-12.3" y="-64.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="77" town="Town10HD">
    <waypoints>
      <position x="-100.7" y="-43.4" z="0.0"/>
      <position x="85.3" y="-55.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="78" town="Town10HD">
    <waypoints>
      <position x="11.4" y="16.7" z="0.0"/>
      <position x="-114.4" y="57.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="79" town="Town10HD">
    <waypoints>
      <position x="37.3" y="130.6" z="0.0"/>
      <position x="-18.7" y="28.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="80" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-8.8" z="0.0"/>
      <position x="-111.4" y="-36.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="81" town="Town10HD">
    <waypoints>
      <position x="-41.8" y="-20.2" z="0.0"/>
      <position x="90.2" y="-46.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="82" town="Town10HD">
    <waypoints>
      <position x="-106.9" y="86.4" z="0.0"/>
      <position x="-79.0" y="-60.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="83" town="Town10HD">
    <waypoints>
      <position x="35.8" y="-64.4" z="0.0"/>
      <position x="-52.4" y="-14.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="84" town="Town10HD">
    <waypoints>
      <position x="89.2" y="124.2" z="0.0"/>
      <position x="-25.2" y="133.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="85" town="Town10HD">
    <waypoints>
      <position x="-9.6" y="16.7" z="0.0"/>
      <position x="-113.6" y="88.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="86" town="Town10HD">
    <waypoints>
      <position x="-41.5" y="97.9" z="0.0"/>
      <position x="98.6" y="94.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="87" town="Town10HD">
    <waypoints>
      <position x="108.7" y="99.6" z="0.0"/>
      <position x="107.8" y="-37.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="88" town="Town10HD">
    <waypoints>
      <position x="0.3" y="24.7" z="0.0"/>
      <position x="100.0" y="-45.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="89" town="Town10HD">
    <waypoints>
      <position x="-6.0" y="69.7" z="0.0"/>
      <position x="70.3" y="130.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="90" town="Town10HD">
    <waypoints>
      <position x="-105.4" y="94.0" z="0.0"/>
      <position x="-99.7" y="-37.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="91" town="Town10HD">
    <waypoints>
      <position x="106.4" y="-15.4" z="0.0"/>
      <position x="32.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="92" town="Town10HD">
    <waypoints>
      <position x="67.8" y="130.6" z="0.0"/>
      <position x="-85.3" y="121.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="93" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-23.2" z="0.0"/>
      <position x="-108.0" y="-35.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="94" town="Town10HD">
    <waypoints>
      <position x="20.1" y="66.3" z="0.0"/>
      <position x="-41.8" y="-28.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="95" town="Town10HD">
    <waypoints>
      <position x="-52.0" y="91.7" z="0.0"/>
      <position x="-107.4" y="62.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="96" town="Town10HD">
    <waypoints>
      <position x="14.4" y="-60.9" z="0.0"/>
      <position x="102.9" y="-26.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="97" town="Town10HD">
    <waypoints>
      <position x="-93.8" y="-61.5" z="0.0"/>
      <position x="-111.5" y="98.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="98" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-26.2" z="0.0"/>
      <position x="-107.4" y="-37.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="99" town="Town10HD">
    <waypoints>
      <position x="94.8" y="-40.5" z="0.0"/>
      <position x="12.4" y="13.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="100" town="Town10HD">
    <waypoints>
      <position x="-11.6" y="16.7" z="0.0"/>
      <position x="-111.1" y="78.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="101" town="Town10HD">
    <waypoints>
      <position x="-104.1" y="77.6" z="0.0"/>
      <position x="-15.7" y="28.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="102" town="Town10HD">
    <waypoints>
      <position x="-41.5" y="100.9" z="0.0"/>
      <position x="-41.7" y="-34.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="103" town="Town10HD">
    <waypoints>
      <position x="-22.6" y="137.1" z="0.0"/>
      <position x="86.1" y="135.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="104" town="Town10HD">
    <waypoints>
      <position x="106.4" y="-25.8" z="0.0"/>
      <position x="-22.3" y="-64.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="105" town="Town10HD">
    <waypoints>
      <position x="-105.0" y="-42.7" z="0.0"/>
      <position x="10.3" y="24.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="106" town="Town10HD">
    <waypoints>
      <position x="34.3" y="130.5" z="0.0"/>
      <position x="-45.0" y="101.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="107" town="Town10HD">
    <waypoints>
      <position x="94.2" y="129.1" z="0.0"/>
      <position x="93.1" y="-58.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="108" town="Town10HD">
    <waypoints>
      <position x="39.8" y="-64.4" z="0.0"/>
      <position x="-16.7" y="24.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="109" town="Town10HD">
    <waypoints>
      <position x="25.3" y="130.5" z="0.0"/>
      <position x="-41.6" y="86.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="110" town="Town10HD">
    <waypoints>
      <position x="-41.8" y="-26.2" z="0.0"/>
      <position x="83.7" y="-56.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="111" town="Town10HD">
    <waypoints>
      <position x="-15.8" y="-57.7" z="0.0"/>
      <position x="99.4" y="-14.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="112" town="Town10HD">
    <waypoints>
      <position x="100.5" y="121.2" z="0.0"/>
      <position x="107.4" y="-38.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="113" town="Town10HD">
    <waypoints>
      <position x="4.4" y="16.7" z="0.0"/>
      <position x="-48.5" y="110.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="114" town="Town10HD">
    <waypoints>
      <position x="-71.8" y="13.0" z="0.0"/>
      <position x="-75.7" y="-57.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="115" town="Town10HD">
    <waypoints>
      <position x="68.0" y="-57.3" z="0.0"/>
      <position x="-4.6" y="16.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="116" town="Town10HD">
    <waypoints>
      <position x="102.2" y="92.9" z="0.0"/>
      <position x="-7.2" y="133.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="117" town="Town10HD">
    <waypoints>
      <position x="102.7" y="109.1" z="0.0"/>
      <position x="65.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="118" town="Town10HD">
    <waypoints>
      <position x="-71.8" y="16.5" z="0.0"/>
      <position x="-107.4" y="109.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="119" town="Town10HD">
    <waypoints>
      <position x="-52.0" y="94.7" z="0.0"/>
      <position x="-103.8" y="83.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="120" town="Town10HD">
    <waypoints>
      <position x="100.7" y="113.9" z="0.0"/>
      <position x="-1.6" y="16.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="121" town="Town10HD">
    <waypoints>
      <position x="-104.0" y="66.7" z="0.0"/>
      <position x="-52.0" y="108.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="122" town="Town10HD">
    <waypoints>
      <position x="86.1" y="-54.6" z="0.0"/>
      <position x="87.9" y="125.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="123" town="Town10HD">
    <waypoints>
      <position x="-2.0" y="69.7" z="0.0"/>
      <position x="69.1" y="134.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="124" town="Town10HD">
    <waypoints>
      <position x="98.7" y="91.9" z="0.0"/>
      <position x="-4.1" y="130.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="125" town="Town10HD">
    <waypoints>
      <position x="5.3" y="24.7" z="0.0"/>
      <position x="84.9" y="-59.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="126" town="Town10HD">
    <waypoints>
      <position x="45.3" y="130.6" z="0.0"/>
      <position x="-8.0" y="69.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="127" town="Town10HD">
    <waypoints>
      <position x="-87.0" y="129.2" z="0.0"/>
      <position x="85.2" y="131.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="128" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-26.2" z="0.0"/>
      <position x="-112.5" y="-31.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="129" town="Town10HD">
    <waypoints>
      <position x="-52.2" y="-35.4" z="0.0"/>
      <position x="-103.0" y="-21.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="130" town="Town10HD">
    <waypoints>
      <position x="-17.6" y="140.6" z="0.0"/>
      <position x="98.7" y="117.5" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="131" town="Town10HD">
    <waypoints>
      <position x="-17.6" y="137.1" z="0.0"/>
      <position x="104.9" y="101.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="132" town="Town10HD">
    <waypoints>
      <position x="-96.2" y="120.8" z="0.0"/>
      <position x="93.9" y="124.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="133" town="Town10HD">
    <waypoints>
      <position x="-45.3" y="-24.2" z="0.0"/>
      <position x="-109.2" y="-30.0" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="134" town="Town10HD">
    <waypoints>
      <position x="66.3" y="-57.4" z="0.0"/>
      <position x="3.4" y="13.2" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="135" town="Town10HD">
    <waypoints>
      <position x="-23.6" y="137.1" z="0.0"/>
      <position x="106.3" y="109.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="136" town="Town10HD">
    <waypoints>
      <position x="-7.6" y="137.2" z="0.0"/>
      <position x="93.2" y="125.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="137" town="Town10HD">
    <waypoints>
      <position x="100.7" y="-36.2" z="0.0"/>
      <position x="84.1" y="128.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="138" town="Town10HD">
    <waypoints>
      <position x="-9.6" y="16.7" z="0.0"/>
      <position x="-111.1" y="73.9" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="139" town="Town10HD">
    <waypoints>
      <position x="-52.0" y="95.7" z="0.0"/>
      <position x="-104.1" y="72.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="140" town="Town10HD">
    <waypoints>
      <position x="62.4" y="24.9" z="0.0"/>
      <position x="49.8" y="-64.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="141" town="Town10HD">
    <waypoints>
      <position x="96.4" y="-37.4" z="0.0"/>
      <position x="-18.6" y="13.1" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="142" town="Town10HD">
    <waypoints>
      <position x="99.1" y="-28.3" z="0.0"/>
      <position x="58.3" y="130.7" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="143" town="Town10HD">
    <waypoints>
      <position x="-96.4" y="114.5" z="0.0"/>
      <position x="-94.2" y="-46.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="144" town="Town10HD">
    <waypoints>
      <position x="-15.6" y="140.6" z="0.0"/>
      <position x="105.6" y="111.3" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="145" town="Town10HD">
    <waypoints>
      <position x="1.4" y="16.7" z="0.0"/>
      <position x="-48.5" y="95.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="146" town="Town10HD">
    <waypoints>
      <position x="11.4" y="13.2" z="0.0"/>
      <position x="38.4" y="-57.4" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="147" town="Town10HD">
    <waypoints>
      <position x="-110.0" y="-19.7" z="0.0"/>
      <position x="-96.2" y="120.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="148" town="Town10HD">
    <waypoints>
      <position x="-2.6" y="16.7" z="0.0"/>
      <position x="-48.5" y="94.6" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
  <route id="149" town="Town10HD">
    <waypoints>
      <position x="-41.5" y="107.9" z="0.0"/>
      <position x="71.0" y="69.8" z="0.0"/>
    </waypoints>
    <scenarios/>
  </route>
</routes>
