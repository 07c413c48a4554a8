version: 0.9.15
wire_format: 0.9.15
image: carlasim/carla:0.9.15
client_image: carla-orchestrator/client-ue4
client_base: python:3.10-slim
client_requirements: [carla==0.9.15]
image_root: /home/carla
launcher: CarlaUE4.sh
binary: CarlaUE4/Binaries/Linux/CarlaUE4-Linux-Shipping
official_evaluator: true
upstream_models: true
weather: true
reuse_server: true
launch_s: 300
vram_gb: 8.1
# The server's own list decides in the end. The last six come with the AdditionalMaps pack.
# Town03_Opt is left out: the Traffic Manager cache that ships with it crashes the client.
towns: [Town01, Town02, Town03, Town04, Town05, Town10HD,
        Town01_Opt, Town02_Opt, Town04_Opt, Town05_Opt,
        Town06, Town07, Town11, Town12, Town13, Town15]
# Agents look their data files up by map name, and have none for Town10HD_Opt.
town_names: {Town10HD_Opt: Town10HD}
ego: vehicle.lincoln.mkz_2020
# Cars at one place in the profiles' lists have one size.
traffic:
  - vehicle.dodge.charger_2020
  - vehicle.lincoln.mkz_2020
  - vehicle.mini.cooper_s_2021
  - vehicle.nissan.patrol_2021
  - vehicle.ford.crown
# What scenarios get under `matching_models`. Models at one place in the profiles' lists are alike.
substitutions:
  car: [vehicle.dodge.charger_2020, vehicle.lincoln.mkz_2020, vehicle.mini.cooper_s_2021, vehicle.nissan.patrol_2021]
  taxi: [vehicle.ford.crown]
  police: [vehicle.dodge.charger_police_2020]
  emergency: [vehicle.dodge.charger_police_2020, vehicle.ford.ambulance]
  bicycle: [vehicle.bh.crossbike, vehicle.diamondback.century, vehicle.gazelle.omafiets]
  walker: [walker.pedestrian.0015, walker.pedestrian.0016, walker.pedestrian.0017, walker.pedestrian.0018]
  static.prop.container: [static.prop.vendingmachine]  # the Unreal 5 container is three times as long
  static.prop.busstoplb: [static.prop.busstoplb]
  static.prop.haybalelb: [static.prop.haybale]
