export interface Contact {
  email: string;
  name: string;
}

export interface Transaction {
  insert(contact: Contact): Promise<void>;
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

/** Stores all of the contacts, or none. */
export async function importContacts(tx: Transaction, contacts: Contact[]): Promise<void> {
  try {
    for (const contact of contacts) {
      await tx.insert(contact);
    }
    await tx.commit();
  } catch (error) {
    await tx.rollback();
    throw error;
  }
}
