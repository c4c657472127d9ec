using System;

namespace Undangle;

/// <summary>A test of one row, for <see cref="Query.Where(RowTest)"/>.</summary>
public delegate bool RowTest(Row row);

/// <summary>
/// The entities that have some components and lack others. It stays current for ever, so make it once.
/// Looping over it makes no garbage.
/// </summary>
/// <remarks>
/// Nothing moves during a loop: despawns, additions, removals and events wait until the outermost one ends,
/// and whatever would run scripts fails.
/// </remarks>
public sealed unsafe class Query
{
    private readonly World world;
    /// <summary>Those that read or write come first, so each has the position of its column.</summary>
    private readonly Native.Term[] terms;
    private readonly RowTest[] tests;

    internal Query(World world, Native.Term[] terms, RowTest[] tests) => (this.world, this.terms, this.tests) = (world, terms, tests);

    /// <summary>A query of those that also have a <typeparamref name="T"/>, which a loop may write.</summary>
    public Query With<T>() => Lending(Layout<T>.Instance.Term(Native.Write));

    /// <summary>As <see cref="With"/>, for a component that a loop only reads. It does not count as changed.</summary>
    public Query Reading<T>() => Lending(Layout<T>.Instance.Term(Native.Read));

    /// <summary>A query of those that have no <typeparamref name="T"/>.</summary>
    public Query Without<T>() => new(world, [.. terms, Layout<T>.Instance.Term(Native.Without)], tests);

    /// <summary>A query of those that have a <typeparamref name="T"/> which passes a test.</summary>
    public Query Where<T>(Func<T, bool> test) => Reading<T>().Where(row => test(row.Read<T>()));

    /// <summary>A query of those whose row passes a test. That is asked at each entity's turn.</summary>
    public Query Where(RowTest test) => new(world, terms, [.. tests, test]);

    /// <summary>Begins a loop over the rows.</summary>
    public Enumerator GetEnumerator() => new(this);

    /// <summary>A loop over one component of each match: <c>foreach (ref var health in query.Each&lt;Health&gt;())</c>.</summary>
    public Values<T> Each<T>() => new(this);

    /// <summary>The matches as they are now.</summary>
    public Entity[] ToArray()
    {
        var entities = new System.Collections.Generic.List<Entity>();
        foreach (Row row in this)
        {
            entities.Add(row.Entity);
        }
        return [.. entities];
    }

    internal int ColumnOf(Layout layout, uint use)
    {
        for (int position = 0; position < terms.Length && terms[position].Usage != Native.Without; position++)
        {
            if (terms[position].Type == layout.DeclaredId && terms[position].Usage >= use)
            {
                return position;
            }
        }
        return -1;
    }

    private Query Lending(Native.Term term)
    {
        int known = Array.FindIndex(terms, it => it.Type == term.Type && it.Usage != Native.Without);
        if (known < 0)
        {
            int lent = Array.FindLastIndex(terms, it => it.Usage != Native.Without) + 1;
            return new(world, [.. terms.AsSpan(0, lent), term, .. terms.AsSpan(lent)], tests);
        }
        Native.Term[] wider = [.. terms];
        wider[known].Usage = Math.Max(term.Usage, wider[known].Usage);
        return new(world, wider, tests);
    }

    /// <summary>A loop in progress, which <c>foreach</c> ends.</summary>
    public ref struct Enumerator
    {
        private readonly Query query;
        private readonly OpenLoop open;
        private readonly Native.Loop loop;
        /// <summary>The position of the batch after the current one.</summary>
        private nuint nextBatch;
        private Native.Batch batch;
        private nuint row;

        internal Enumerator(Query query)
        {
            this.query = query;
            open = query.world.BeginLoop(query.terms, out loop);
        }

        /// <summary>The row whose turn it is.</summary>
        public readonly Row Current => new(query, open, row < batch.Count ? loop.Number : 0, batch, row);

        /// <summary>Goes on to the next match, and says whether there is one.</summary>
        public bool MoveNext()
        {
            open.Ensure(loop.Number);
            do
            {
                if (++row >= batch.Count)
                {
                    if (nextBatch == loop.Count)
                    {
                        return false;
                    }
                    (batch, row) = (loop.Batches[nextBatch++], 0);
                }
            }
            while (!Passes());
            return true;
        }

        /// <summary>Ends the loop. The changes that have waited for that are made.</summary>
        public readonly void Dispose() => query.world.EndLoop(open, loop);

        private readonly bool Passes()
        {
            foreach (RowTest test in query.tests)
            {
                if (!test(Current))
                {
                    return false;
                }
            }
            return true;
        }
    }

    /// <summary>One component of each match.</summary>
    public readonly struct Values<T>
    {
        private readonly Query query;

        internal Values(Query query) => this.query = query;

        /// <summary>Begins the loop.</summary>
        public ValueEnumerator<T> GetEnumerator() => new(query);
    }

    /// <summary>A loop over one component, which <c>foreach</c> ends.</summary>
    public ref struct ValueEnumerator<T>
    {
        private Enumerator rows;

        internal ValueEnumerator(Query query) => rows = new Enumerator(query);

        /// <summary>The value whose turn it is.</summary>
        public readonly ref T Current => ref rows.Current.Get<T>();

        /// <inheritdoc cref="Enumerator.MoveNext"/>
        public bool MoveNext() => rows.MoveNext();

        /// <inheritdoc cref="Enumerator.Dispose"/>
        public readonly void Dispose() => rows.Dispose();
    }
}

/// <summary>Says which loop's memory may still be used. A world uses each of these again.</summary>
internal sealed class OpenLoop
{
    /// <summary>That of the loop, or one that no loop has.</summary>
    public ulong Number { get; set; } = ulong.MaxValue;

    public void Ensure(ulong number)
    {
        if (Number != number)
        {
            throw new UndangleException(Status.Dead, "the row's loop has ended");
        }
    }
}

/// <summary>One entity of a loop, and its components. It throws once that loop has ended.</summary>
public readonly unsafe ref struct Row
{
    private readonly Query query;
    private readonly OpenLoop open;
    private readonly ulong number;
    private readonly Native.Batch batch;
    private readonly nuint row;

    internal Row(Query query, OpenLoop open, ulong number, Native.Batch batch, nuint row) =>
        (this.query, this.open, this.number, this.batch, this.row) = (query, open, number, batch, row);

    /// <summary>Whose row it is.</summary>
    public Entity Entity
    {
        get
        {
            open.Ensure(number);
            return batch.Entities[row];
        }
    }

    /// <summary>A component that the query is <see cref="Query.With"/>, to write. Keep the <c>ref</c> only inside the loop.</summary>
    public ref T Get<T>() => ref Layout<T>.At(Column<T>(Native.Write, nameof(Query.With)), row);

    /// <summary>Any component that the query requires, to read.</summary>
    public ref readonly T Read<T>() => ref Layout<T>.At(Column<T>(Native.Read, nameof(Query.Reading)), row);

    private void* Column<T>(uint use, string remedy)
    {
        open.Ensure(number);
        int position = query.ColumnOf(Layout<T>.Instance, use);
        return position >= 0 ? batch.Columns[position] : throw NotLent(typeof(T), remedy);
    }

    private static UndangleException NotLent(Type type, string remedy) =>
        new(Status.Invalid, $"the query does not lend that: add {remedy}<{Shape.NameOf(type)}>() to it");
}
