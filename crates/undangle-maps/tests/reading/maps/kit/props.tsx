<?xml version="1.0" encoding="UTF-8"?>
<tileset name="props" tilewidth="16" tileheight="24" tilecount="1" columns="0" objectalignment="bottom">
 <tileoffset x="0" y="3"/>
 <tile id="3" type="Barrel">
  <properties>
   <property name="burns" type="bool" value="true"/>
   <property name="weight" type="int" value="1"/>
  </properties>
  <image source="barrel.png" width="16" height="24"/>
 </tile>
</tileset>
