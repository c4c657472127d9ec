// Runs each public method of `Tests`. The first failure ends the program.

using System;
using System.Reflection;
using Testing;

MethodInfo[] tests = typeof(Tests).GetMethods(BindingFlags.Public | BindingFlags.Static);
foreach (MethodInfo test in tests)
{
    test.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null);
}
Console.WriteLine($"The {tests.Length} tests of C# pass.");
