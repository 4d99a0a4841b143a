"""Generated vehicles, buildings, street furniture, plants and animals."""

from scripts.objects.outdoor import buildings, ground, plants, ships, street, wheeled, wildlife

_FRONTED = (
    wheeled.bicycle,
    wheeled.motorcycle,
    wheeled.kick_scooter,
    wheeled.cart,
    wheeled.wheelbarrow,
    ships.rowing_boat,
    ships.sailing_ship,
    street.road_sign,
    street.traffic_light,
    street.hydrant,
    street.mailbox,
    street.tent,
    buildings.house,
    buildings.apartment_block,
    buildings.temple,
    buildings.tower,
    buildings.walled_compound,
    wildlife.bird,
    wildlife.fish,
)
# Skateboards and swings are here because they look the same from behind.
_FRONTLESS = (
    wheeled.skateboard,
    street.swing,
    street.parasol,
    street.well,
    street.fountain,
    buildings.ruin,
    ground.rocks,
    ground.heap,
    plants.tree,
    plants.conifer,
    plants.palm,
    plants.bush,
    plants.grass_tuft,
    plants.potted_plant,
)

DESIGNS = (*_FRONTED, *_FRONTLESS)
FRONTLESS = frozenset(design.__name__ for design in _FRONTLESS)
