"""What a training shape's name says of it. Names serve training alone: the product reads none."""

import re
from enum import IntEnum

from qae_studio.geometry.generated import CATEGORIES

UNLABELLED, OTHER = -1, len(CATEGORIES)


class Front(IntEnum):
    KNOWN = 0  # it faces +Z
    LATENT = 1  # it has one, along some axis
    NONE = 2
    UNKNOWN = 3


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FRONTED = _words(
    """airplane alien ambulance armchair astronaut barbarian bear bed bicycle bird boat bookcase
    bookshelf bull bus cabinet camera cannon car character chair closet computer couch cow craft
    deer desk dog drawer drawers dresser dryer enemy female fireplace fox fridge frog horse
    kitchencabinet knight laptop locomotive male man mech microwave monitor oven panda piano
    refrigerator rhino robot rogue rover shark ship sink snowman sofa spaceship spacetruck stove
    suv taxi television toilet tractor truck tv van wardrobe washer watercraft wolf woman zebra
    zombie"""
)
_FRONTED_PACKS = re.compile(
    "airplane|alien|animal|car_pack|character|dinosaur|enemies|fish_pack|man_|mech_|modular_(wo)?men"
    "|monster|robot_|ships?_pack|tank_pack|transport|watercraft|zombie"
)
_FRONTLESS = _words(
    """apple assembly ball bamboo barrel barrier basket bathtub beet bell berries bin birch blob
    block bollard bone bones bonfire bottle bowl box brazier brick bricks bridge bucket burger bush
    cactus cake campfire can candle candles carrot chandelier cheese chimney cloud coin column cone
    corn crate crater crop crops crystal cube cup cupcake cushion cylinder debris dice dirt dish
    donut egg fence flask flower flowers food formation fountain fruit gem glass goblet grass hedge
    houseplant ingredient jar keg kitchentable lantern lettuce log logs meteor mountain mug mushroom
    oak obelisk onion pallet palm pan pile pillar pillow pine planet plant planter plate platform
    pot potion pottery present pumpkin rock rocks rubble rug silo soda spikes stone stool stump
    table tile tin tomato torch tower trashcan tray tree trees trunk urn vase watermelon well wheat
    willow"""
)
_SYNONYMS = {"armchair": "chair", "couch": "sofa", "kitchentable": "table", "plane": "airplane"}
_SYNONYMS |= {"suv": "car", "taxi": "car", "sedan": "car", "television": "monitor", "tv": "monitor"}
_BORDERLINE = _words("ambulance bunk bus craft desk pickup rover screen spaceship truck van")
_NOT_THE_THING = _words("cloth cover lamp leg paper roll brush stand cabinet unit wheel")
_CAR_PACKS = re.compile("carkit|car_pack|racingkit|transport")


def words_of(name: str) -> frozenset[str]:
    return frozenset(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def front_of(name: str, pack: str = "") -> Front:
    words = words_of(name)
    fronted = bool(words & _FRONTED or _FRONTED_PACKS.search(pack.lower()))
    if fronted == bool(words & _FRONTLESS):
        return Front.UNKNOWN
    return Front.LATENT if fronted else Front.NONE


def category_of(name: str, pack: str = "") -> int:
    words = {_SYNONYMS.get(word, word) for word in words_of(name)}
    named = [index for index, category in enumerate(CATEGORIES) if category in words]
    if words & _NOT_THE_THING:
        return OTHER
    if len(named) == 1 and not words & _BORDERLINE:
        return named[0]
    vehicle = _CAR_PACKS.search(pack.lower()) or "airplane" in pack.lower()
    return UNLABELLED if named or vehicle or words & _BORDERLINE else OTHER
