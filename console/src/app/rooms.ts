/** What a photo can be labelled as, each with its key on the labelling screen. */
export const ROOM_KEYS: Record<string, string> = {
  kitchen: "k",
  living_room: "l",
  dining_room: "d",
  bedroom: "b",
  bathroom: "t",
  hallway: "h",
  office: "o",
  laundry: "y",
  closet: "c",
  garage: "g",
  basement: "m",
  facade: "f",
  balcony: "a",
  garden: "r",
  pool: "p",
  view: "v",
};

/** The scenes that stand in the place of a room. */
export const SCENE_KEYS: Record<string, string> = { floor_plan: "n", other: "x" };

export const shownAs = ({ scene, room }: { scene?: string | null; room?: string | null }) =>
  scene && scene in SCENE_KEYS ? scene : (room ?? "photo");
