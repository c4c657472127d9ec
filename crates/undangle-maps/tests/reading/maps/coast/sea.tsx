<?xml version="1.0" encoding="UTF-8"?>
<tileset name="sea" class="Shore" tilewidth="16" tileheight="16" tilecount="2" columns="2">
 <image source="sea.png" trans="ff00ff" width="32" height="16"/>
 <tile id="0">
  <animation><frame tileid="0" duration="250"/><frame tileid="1" duration="100"/></animation>
 </tile>
 <tile id="1" type="Rock">
  <properties><property name="solid" type="bool" value="true"/></properties>
  <objectgroup draworder="index">
   <object id="1" name="base" x="2" y="10" width="8" height="4"/>
   <object id="2" type="Guard" x="4" y="0"><polyline points="0,0 2,6"/></object>
  </objectgroup>
 </tile>
</tileset>
