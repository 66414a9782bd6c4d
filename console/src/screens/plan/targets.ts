// What a floor-plan model predicts, in words and units.
import { label, number, percent } from "../../app/wording";

const TARGETS: Record<string, [name: string, unit?: string]> = {
  number_of_rooms: ["Rooms, without kitchen and bath"],
  has_balcony: ["A balcony"],
  has_loggia: ["A loggia"],
  bathroom_has_window: ["A window in the bathroom"],
  corridor_area_ratio: ["Corridors’ share of the floor"],
  largest_room_kitchen_distance: ["Largest room to kitchen", "m"],
  largest_room_sunlight: ["Sun in the largest room", "klx"],
  kitchen_sunlight: ["Sun in the kitchen", "klx"],
  largest_room_noise: ["Noise in the largest room", "dBA"],
};

export const targetName = (target: string) => TARGETS[target]?.[0] ?? label(target);

export function targetAmount(target: string, value: number): string {
  const unit = TARGETS[target]?.[1];
  return unit ? `${number(value, { maximumSignificantDigits: 2 })}\xa0${unit}` : percent(value);
}
