import { hotTransaction, withHotConnection, type Database } from '../db/database.ts';
import { isDeadlock, isUniqueViolation } from '../db/errors.ts';
import type { People } from './people.ts';
import { editOtherDevices, givesUpToken, prepareDevices, saveDevices } from './write-devices.ts';
import { lockUsers, writeUsers } from './write-users.ts';

class LostRace extends Error {}

const isChanged = ({ stored, draft }: { stored: unknown; draft: unknown }) => stored !== draft;

/**
 * Stores what the changes have saved, in one commit. False, with nothing stored, if somebody else has changed
 * one of the rows since it was read, or has taken a new row's id, token or alias.
 *
 * Users are locked before devices, and each in the order of their key, so that two writers do not deadlock. A login
 * and a change to that user's tags both lock the user, so one of them always sees the other.
 */
export async function writePeople(db: Database, people: People): Promise<boolean> {
  const users = people.users.filter(isChanged);
  const devices = people.devices.filter(isChanged);
  if (users.length + devices.length === 0) return true;

  const reliedOn = people.users.flatMap((entry) => {
    const { stored } = entry;
    return stored && (isChanged(entry) || people.joined.has(stored.id)) ? stored : [];
  });
  // Most batches only register and update devices. That is one statement, which needs no transaction around it.
  const isOneStatement = users.length + reliedOn.length === 0 && !devices.some(givesUpToken);
  try {
    await (isOneStatement ? withHotConnection : hotTransaction)(db, async (run) => {
      if (!(await lockUsers(run, reliedOn))) throw new LostRace();
      await writeUsers(run, users);
      const others = await prepareDevices(run, devices, [...people.deviceEdits.keys()]);
      if (!others || !(await saveDevices(run, devices))) throw new LostRace();
      await editOtherDevices(run, others, people.deviceEdits);
    });
    return true;
  } catch (error) {
    if (error instanceof LostRace || isUniqueViolation(error) || isDeadlock(error)) return false;
    throw error;
  }
}
